; target: gfx900

; Later archs saturate the addition, so the count is left alone.
define i64 @wide(i64 %a) {
  %leading = call i64 @llvm.ctlz.i64(i64 %a, i1 false)
  ret i64 %leading
}
