; The top byte is hidden where zeros stay above it.
define i32 @to_the_middle(i32 %a, i32 %rest) {
  %top = lshr i32 %a, 24
  %moved = shl i32 %top, 16
  %word = or i32 %moved, %rest
  ret i32 %word
}

; So is a byte that may come from a wider load.
define i32 @extended(i8 %a, i32 %rest) {
  %wide = zext i8 %a to i32
  %moved = shl i32 %wide, 8
  %word = or i32 %moved, %rest
  ret i32 %word
}

; No zero stays above this one.
define i32 @to_the_top(i16 %a, i32 %rest) {
  %wide = zext i16 %a to i32
  %moved = shl i32 %wide, 16
  %word = or i32 %moved, %rest
  ret i32 %word
}

; Nothing puts these bytes together with others.
define i32 @scaled(i32 %a, i32 %factor) {
  %top = lshr i32 %a, 24
  %moved = shl i32 %top, 8
  %product = mul i32 %moved, %factor
  ret i32 %product
}
