; passes: copy-kernels, drop-line-tables, limit-buffers, narrow-casts
; line-tables: no
; kernel: index size=64,1,1

; The test and the access use the narrow cast. What is stored for a failure needs the whole.
define void @index(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %x.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %x = load float, ptr addrspace(4) %x.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %index = call i64 @llvm.fptoui.sat.i64.f32(float %x)
  %in_bounds = icmp ult i64 %index, %len
  br i1 %in_bounds, label %access, label %failure
access:
  %element = getelementptr i32, ptr %data, i64 %index
  store i32 0, ptr %element
  ret void
failure:
  store i64 %index, ptr %data
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
