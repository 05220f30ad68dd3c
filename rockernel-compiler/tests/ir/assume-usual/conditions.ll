; passes: copy-kernels, drop-line-tables, assume-usual
; line-tables: no
; kernel: of_the_launch
; kernel: of_the_run

; The host can test that the launch has a work-item for each element. The copy requires it, and stores true.
define void @of_the_launch(ptr addrspace(4) %arguments) {
start:
  %work_items.at = getelementptr i8, ptr addrspace(4) %arguments, i64 32
  %work_items = load i64, ptr addrspace(4) %work_items.at
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %out = load ptr, ptr addrspace(4) %out.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  call void @__rockernel_buffer(ptr %out, i64 %len, i64 %len, i64 1)
  %covers = icmp uge i64 %work_items, %len
  %once = call i1 @__rockernel_usually(i1 %covers)
  store i1 %once, ptr %out
  ret void
}

; It cannot test what is in memory, or what differs between work-items. The copy stores false twice.
define void @of_the_run(ptr addrspace(4) %arguments) {
start:
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %out = load ptr, ptr addrspace(4) %out.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  call void @__rockernel_buffer(ptr %out, i64 %len, i64 %len, i64 1)
  %stored = load i64, ptr %out
  %is_small = icmp ult i64 %stored, %len
  %first = call i1 @__rockernel_usually(i1 %is_small)
  store volatile i1 %first, ptr %out
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  %is_inside = icmp ult i64 %i, %len
  %second = call i1 @__rockernel_usually(i1 %is_inside)
  store volatile i1 %second, ptr %out
  ret void
}

declare i1 @__rockernel_usually(i1) nounwind willreturn memory(none)
declare void @__rockernel_buffer(ptr, i64, i64, i64)
