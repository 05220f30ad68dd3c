; passes: copy-kernels, drop-line-tables, limit-buffers, remove-checks
; line-tables: no
; kernel: by_select size=64,1,1
; kernel: rounded_down size=64,1,1

; The right neighbour wraps to zero at `width`. Each arm of the select has the range in which it is chosen.
define void @by_select(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %width.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %width = load i64, ptr addrspace(4) %width.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  %right = add i64 %i, 1
  %wraps = icmp eq i64 %right, %width
  %index = select i1 %wraps, i64 0, i64 %right
  %in_bounds = icmp ult i64 %index, %len
  br i1 %in_bounds, label %access, label %panic
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
access:
  %element = getelementptr i32, ptr %data, i64 %index
  store i32 0, ptr %element
  ret void
}

; Intervals forget that the two operands are related, and take this difference to go below zero. The check stays.
define void @rounded_down(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %mask.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %mask = load i64, ptr addrspace(4) %mask.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  %rest = and i64 %i, %mask
  %index = sub i64 %i, %rest
  %in_bounds = icmp ult i64 %index, %len
  br i1 %in_bounds, label %access, label %panic
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
access:
  %element = getelementptr i32, ptr %data, i64 %index
  store i32 0, ptr %element
  ret void
}

declare void @__rockernel_panic_site(i32) noreturn
declare void @__rockernel_buffer(ptr, i64, i64, i64)
