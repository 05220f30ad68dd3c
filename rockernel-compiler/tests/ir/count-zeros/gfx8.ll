; target: gfx803

; Both counts in 64 bits get an operand that seems to differ between lanes.
define i64 @wide(i64 %a, i64 %b) {
  %leading = call i64 @llvm.ctlz.i64(i64 %a, i1 false)
  %trailing = call i64 @llvm.cttz.i64(i64 %b, i1 false)
  %sum = add i64 %leading, %trailing
  ret i64 %sum
}

; A count in one word needs no addition, and is left alone.
define i32 @word(i32 %a) {
  %leading = call i32 @llvm.ctlz.i32(i32 %a, i1 false)
  ret i32 %leading
}
