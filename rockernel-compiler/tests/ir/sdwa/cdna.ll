; target: gfx942

; A signed shift of 16 bits is hidden.
define i32 @half(i16 %a) {
  %shifted = ashr i16 %a, 8
  %wide = zext i16 %shifted to i32
  ret i32 %wide
}

; A signed part is hidden if a part is taken from it.
define i32 @part_of_a_part(i32 %a) {
  %shifted = ashr i32 %a, 16
  %signs = lshr i32 %shifted, 16
  ret i32 %signs
}

; One that is used whole may be merged, and is left alone.
define i32 @added(i8 %a, i32 %b) {
  %wide = sext i8 %a to i32
  %sum = add i32 %wide, %b
  ret i32 %sum
}

; So is an index that is scaled.
define i64 @index(i32 %a) {
  %wide = sext i32 %a to i64
  %offset = shl i64 %wide, 2
  ret i64 %offset
}
