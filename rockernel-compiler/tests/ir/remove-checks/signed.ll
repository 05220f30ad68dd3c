; passes: copy-kernels, drop-line-tables, limit-buffers, remove-checks
; line-tables: no
; kernel: tested size=64,1,1
; kernel: clamped size=64,1,1
; kernel: untested size=64,1,1

; The left neighbour is -1 at the first position. The kernel's signed test cuts that off, so the check goes.
define void @tested(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  %left = add i64 %i, -1
  %is_inside = icmp sge i64 %left, 0
  br i1 %is_inside, label %check, label %done
check:
  %in_bounds = icmp ult i64 %left, %len
  br i1 %in_bounds, label %access, label %panic
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
access:
  %element = getelementptr i32, ptr %data, i64 %left
  store i32 0, ptr %element
  br label %done
done:
  ret void
}

; A signed clamp keeps a position with any offset between zero and `last`.
define void @clamped(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %offset.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %offset = load i32, ptr addrspace(4) %offset.at
  %last.at = getelementptr i8, ptr addrspace(4) %arguments, i64 88
  %last = load i32, ptr addrspace(4) %last.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %moved = add i32 %local, %offset
  %above = call i32 @llvm.smax.i32(i32 %moved, i32 0)
  %within = call i32 @llvm.smin.i32(i32 %above, i32 %last)
  %index = sext i32 %within to i64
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

; Nothing cuts off the -1. Every launch panics, and none meets the condition.
define void @untested(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  %left = add i64 %i, -1
  %in_bounds = icmp ult i64 %left, %len
  br i1 %in_bounds, label %access, label %panic
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
access:
  %element = getelementptr i32, ptr %data, i64 %left
  store i32 0, ptr %element
  ret void
}

declare void @__rockernel_panic_site(i32) noreturn
declare void @__rockernel_buffer(ptr, i64, i64, i64)
