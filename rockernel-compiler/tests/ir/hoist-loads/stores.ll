; target: sm_80
; passes: copy-kernels, drop-line-tables, limit-buffers, keep-fast-entries, hoist-loads
; line-tables: no
; kernel: stores size=64,1,1

; The load from the other buffer moves above the store. The one from the same buffer stays, and so does one past a fence.
define void @stores(ptr %arguments) {
start:
  %data.at = getelementptr i8, ptr %arguments, i64 64
  %data = load ptr, ptr %data.at
  %len.at = getelementptr i8, ptr %arguments, i64 72
  %len = load i64, ptr %len.at
  %other.at = getelementptr i8, ptr %arguments, i64 80
  %other = load ptr, ptr %other.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  call void @__rockernel_buffer(ptr %other, i64 %len, i64 %len, i64 4)
  store i32 1, ptr %data
  %apart = load i32, ptr %other
  %same.at = getelementptr i32, ptr %data, i64 %len
  %same = load i32, ptr %same.at
  store i32 %apart, ptr %data
  fence acquire
  %later = load i32, ptr %other
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
