; passes: copy-kernels, drop-line-tables, remove-checks
; line-tables: no
; kernel: below_a_count size=64,1,1
; kernel: optional size=64,1,1
; kernel: below_a_root size=64,1,1

; Only positions below `count` come to the check, so only those must be in bounds.
define void @below_a_count(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %count.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %count = load i64, ptr addrspace(4) %count.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 1)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  %enters = icmp ult i64 %i, %count
  br i1 %enters, label %check, label %done
check:
  %in_bounds = icmp ult i64 %i, %len
  br i1 %in_bounds, label %access, label %panic
access:
  %element = getelementptr i8, ptr %data, i64 %i
  store i8 0, ptr %element
  br label %done
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
done:
  ret void
}

; A launch with a zero flag never comes to the check, so it meets the condition even with an empty slice.
define void @optional(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %flag.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %flag = load i32, ptr addrspace(4) %flag.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 1)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  %enters = icmp ne i32 %flag, 0
  br i1 %enters, label %check, label %done
check:
  %in_bounds = icmp ult i64 %i, %len
  br i1 %in_bounds, label %access, label %panic
access:
  %element = getelementptr i8, ptr %data, i64 %i
  store i8 0, ptr %element
  br label %done
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
done:
  ret void
}

; The ranges cannot follow how this test limits the position. A condition would turn good launches away, so
; the check stays.
define void @below_a_root(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %count.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %count = load i64, ptr addrspace(4) %count.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 1)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  %square = mul i64 %i, %i
  %enters = icmp ult i64 %square, %count
  br i1 %enters, label %check, label %done
check:
  %in_bounds = icmp ult i64 %i, %len
  br i1 %in_bounds, label %access, label %panic
access:
  %element = getelementptr i8, ptr %data, i64 %i
  store i8 0, ptr %element
  br label %done
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
done:
  ret void
}

declare void @__rockernel_panic_site(i32) noreturn
declare void @__rockernel_buffer(ptr, i64, i64, i64)
