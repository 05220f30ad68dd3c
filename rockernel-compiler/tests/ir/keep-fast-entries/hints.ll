; passes: copy-kernels, drop-line-tables, keep-fast-entries
; line-tables: no
; kernel: hinted

; The copy becomes a fast entry. The hints that are left get the answers that assume nothing.
define void @hinted(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %rows.at = getelementptr i8, ptr addrspace(4) %arguments, i64 4
  %rows = load i32, ptr addrspace(4) %rows.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %implied_rows = call i32 @__rockernel_implied(i32 %rows)
  store i32 %implied_rows, ptr %data
  %is_empty = icmp eq i64 %len, 0
  %usual = call i1 @__rockernel_usually(i1 %is_empty)
  store i1 %usual, ptr %data
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
declare i32 @__rockernel_implied(i32) nounwind willreturn memory(none)
declare i1 @__rockernel_usually(i1) nounwind willreturn memory(none)
