; `f32` divides unsigned halves exactly.
define i16 @half(i16 %a, i16 %b) {
  %quotient = udiv i16 %a, %b
  ret i16 %quotient
}

; This becomes a multiplication.
define i32 @by_a_constant(i32 %a) {
  %quotient = sdiv i32 %a, 7
  ret i32 %quotient
}

; This becomes a loop that takes no shortcut.
define i128 @wide(i128 %a, i128 %b) {
  %quotient = sdiv i128 %a, %b
  ret i128 %quotient
}
