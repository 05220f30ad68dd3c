; target: sm_80
; passes: copy-kernels, drop-line-tables, limit-buffers, keep-fast-entries, shorten-addresses
; line-tables: no
; kernel: neighbours

; Both accesses share the 32-bit offset `index + 1`, which counts elements. The load is 4 bytes before it.
define void @neighbours(ptr %arguments) {
start:
  %data.at = getelementptr i8, ptr %arguments, i64 64
  %data = load ptr, ptr %data.at
  %len.at = getelementptr i8, ptr %arguments, i64 72
  %len = load i64, ptr %len.at
  %index.at = getelementptr i8, ptr %arguments, i64 80
  %index = load i64, ptr %index.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %here = getelementptr float, ptr %data, i64 %index
  %value = load float, ptr %here
  %next_index = add i64 %index, 1
  %next = getelementptr [4 x i8], ptr %data, i64 %next_index
  store float %value, ptr %next
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
