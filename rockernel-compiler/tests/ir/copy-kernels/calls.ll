; kernel: panics
; kernel: calls

; A kernel that calls only to panic is copied. Every copy requires a launch of at most 2^31 work-items.
define void @panics(ptr addrspace(4) %arguments) {
start:
  %fails.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %fails = load i8, ptr addrspace(4) %fails.at
  %is_set = icmp ne i8 %fails, 0
  br i1 %is_set, label %panic, label %done
panic:
  call void @report()
  unreachable
done:
  ret void
}

; A call that returns needs a stack, so this kernel gets no copy.
define void @calls(ptr addrspace(4) %arguments) {
start:
  call void @helper()
  ret void
}

define void @report() noinline noreturn {
  call void @llvm.trap()
  unreachable
}

define void @helper() noinline {
  ret void
}
