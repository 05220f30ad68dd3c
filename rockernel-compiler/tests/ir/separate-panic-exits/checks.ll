; passes: copy-kernels, drop-line-tables, keep-fast-entries, separate-panic-exits
; line-tables: no
; kernel: one_check
; kernel: five_checks

; The fast entry is marked to keep its exits apart. The two calls behind its one check become one.
define void @one_check(ptr addrspace(4) %arguments) {
start:
  %value.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %value = load i32, ptr addrspace(4) %value.at
  %is_valid = icmp ult i32 %value, 10
  br i1 %is_valid, label %done, label %failed
failed:
  %is_ten = icmp eq i32 %value, 10
  br i1 %is_ten, label %ten, label %more
ten:
  call void @__rockernel_panic_site(i32 1)
  unreachable
more:
  call void @__rockernel_panic_site(i32 2)
  unreachable
done:
  ret void
}

; Five checks would take too many copies of the report, so this fast entry is not marked.
define void @five_checks(ptr addrspace(4) %arguments) {
start:
  %value.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %value = load i32, ptr addrspace(4) %value.at
  %is_1 = icmp eq i32 %value, 1
  br i1 %is_1, label %panic_1, label %after_1
panic_1:
  call void @__rockernel_panic_site(i32 1)
  unreachable
after_1:
  %is_2 = icmp eq i32 %value, 2
  br i1 %is_2, label %panic_2, label %after_2
panic_2:
  call void @__rockernel_panic_site(i32 2)
  unreachable
after_2:
  %is_3 = icmp eq i32 %value, 3
  br i1 %is_3, label %panic_3, label %after_3
panic_3:
  call void @__rockernel_panic_site(i32 3)
  unreachable
after_3:
  %is_4 = icmp eq i32 %value, 4
  br i1 %is_4, label %panic_4, label %after_4
panic_4:
  call void @__rockernel_panic_site(i32 4)
  unreachable
after_4:
  %is_5 = icmp eq i32 %value, 5
  br i1 %is_5, label %panic_5, label %after_5
panic_5:
  call void @__rockernel_panic_site(i32 5)
  unreachable
after_5:
  ret void
}

declare void @__rockernel_panic_site(i32) noreturn
