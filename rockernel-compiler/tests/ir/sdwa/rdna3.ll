; RDNA 3 has no operands that are parts of a register, so the shift is left alone.
define i32 @half(i16 %a) {
  %shifted = ashr i16 %a, 8
  %wide = zext i16 %shifted to i32
  ret i32 %wide
}
