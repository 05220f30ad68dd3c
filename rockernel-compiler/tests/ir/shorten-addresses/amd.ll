; passes: copy-kernels, drop-line-tables, limit-buffers, keep-fast-entries, shorten-addresses
; line-tables: no
; kernel: neighbours
; kernel: rows
; kernel: left_alone

; Both accesses share the 32-bit byte offset `4 * index + 4`. The load is 4 bytes before it.
define void @neighbours(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %index.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %index = load i64, ptr addrspace(4) %index.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %here = getelementptr float, ptr %data, i64 %index
  %value = load float, ptr %here
  %next_index = add i64 %index, 1
  %next = getelementptr [4 x i8], ptr %data, i64 %next_index
  store float %value, ptr %next
  ret void
}

; The rows `y` and `y + 1` share the product `y * width`.
define void @rows(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %y.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %y = load i64, ptr addrspace(4) %y.at
  %width.at = getelementptr i8, ptr addrspace(4) %arguments, i64 88
  %width = load i64, ptr addrspace(4) %width.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 1)
  %row = mul i64 %y, %width
  %here = getelementptr i8, ptr %data, i64 %row
  %value = load i8, ptr %here
  %next_y = add i64 %y, 1
  %next_row = mul i64 %next_y, %width
  %below = getelementptr i8, ptr %data, i64 %next_row
  store i8 %value, ptr %below
  ret void
}

; A constant offset is short already, and nothing limits the memory behind `raw`. Both addresses stay.
define void @left_alone(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %raw.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %raw = load ptr, ptr addrspace(4) %raw.at
  %index.at = getelementptr i8, ptr addrspace(4) %arguments, i64 88
  %index = load i64, ptr addrspace(4) %index.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %second = getelementptr i8, ptr %data, i64 4
  %value = load float, ptr %second
  %anywhere = getelementptr float, ptr %raw, i64 %index
  store float %value, ptr %anywhere
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
