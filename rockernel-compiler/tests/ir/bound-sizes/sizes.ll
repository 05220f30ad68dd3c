; passes: copy-kernels, drop-line-tables, limit-buffers, bound-sizes
; line-tables: no
; kernel: sizes
; kernel: offset size=64,1,1

; `depth` limits a counter and `width` divides an index, so both are bounded. `seed` is not. The loop is rotated.
define void @sizes(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %depth.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %depth = load i64, ptr addrspace(4) %depth.at
  %width.at = getelementptr i8, ptr addrspace(4) %arguments, i64 88
  %width = load i64, ptr addrspace(4) %width.at
  %seed.at = getelementptr i8, ptr addrspace(4) %arguments, i64 96
  %seed = load i64, ptr addrspace(4) %seed.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  br label %header
header:
  %k = phi i64 [ 0, %start ], [ %next, %body ]
  %goes_on = icmp ult i64 %k, %depth
  br i1 %goes_on, label %body, label %done
body:
  %sum = add i64 %k, %seed
  %index = urem i64 %sum, %width
  %element = getelementptr i32, ptr %data, i64 %index
  store i32 0, ptr %element
  %next = add nuw i64 %k, 1
  br label %header
done:
  ret void
}

; An offset that is only added to a position may be negative, and is not bounded.
define void @offset(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %offset.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %offset = load i64, ptr addrspace(4) %offset.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  %index = add i64 %i, %offset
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
