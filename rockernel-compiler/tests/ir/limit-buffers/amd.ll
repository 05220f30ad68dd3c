; passes: copy-kernels, drop-line-tables, limit-buffers
; line-tables: no
; kernel: slice
; kernel: matrix
; kernel: in_memory

; AMD's offsets count bytes, so a slice of 4-byte elements may have just under 2^30 of them.
define void @slice(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  ret void
}

; A matrix's length is a product, and its width is limited as well. It is a buffer, but no slice.
define void @matrix(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %width.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %width = load i64, ptr addrspace(4) %width.at
  %height.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %height = load i64, ptr addrspace(4) %height.at
  %len = mul i64 %width, %height
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %width, i64 1)
  ret void
}

; The host cannot see a length or a start that is in memory, so neither call gives a buffer.
define void @in_memory(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %stored_len = load i64, ptr %data
  call void @__rockernel_buffer(ptr %data, i64 %stored_len, i64 %stored_len, i64 4)
  %stored_start = load ptr, ptr %data
  call void @__rockernel_buffer(ptr %stored_start, i64 %len, i64 %len, i64 4)
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
