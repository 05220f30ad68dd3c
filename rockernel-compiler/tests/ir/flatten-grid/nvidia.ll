; target: sm_80
; passes: copy-kernels, drop-line-tables, flatten-grid
; line-tables: no
; kernel: implied

; Only a linear index uses the grid's y axis. The copy requires one workgroup there, and stores 0 + 1.
define void @implied(ptr %arguments) {
start:
  %out.at = getelementptr i8, ptr %arguments, i64 64
  %out = load ptr, ptr %out.at
  %rows.at = getelementptr i8, ptr %arguments, i64 4
  %rows = load i32, ptr %rows.at
  call void @__rockernel_buffer(ptr %out, i64 1, i64 1, i64 1)
  %row = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %implied_row = call i32 @__rockernel_implied(i32 %row)
  %implied_rows = call i32 @__rockernel_implied(i32 %rows)
  %sum = add i32 %implied_row, %implied_rows
  store i32 %sum, ptr %out
  ret void
}

declare i32 @__rockernel_implied(i32) nounwind willreturn memory(none)
declare void @__rockernel_buffer(ptr, i64, i64, i64)
