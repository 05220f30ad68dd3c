; target: sm_80
; passes: copy-kernels, drop-line-tables, limit-buffers
; line-tables: no
; kernel: slice

; NVIDIA's offsets count elements, so a slice may have 2^31 - 1 of them, whatever their size.
define void @slice(ptr %arguments) {
start:
  %data.at = getelementptr i8, ptr %arguments, i64 64
  %data = load ptr, ptr %data.at
  %len.at = getelementptr i8, ptr %arguments, i64 72
  %len = load i64, ptr %len.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
