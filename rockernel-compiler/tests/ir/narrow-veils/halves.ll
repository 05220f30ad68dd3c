; passes: cover-conversions, veil-divisors, narrow-veils, uncover-arithmetic

; The veil goes under the widening, and the rounding then sees the quotient.
define half @halves(half %y, half %x) {
  %wide_y = fpext half %y to float
  %wide_x = fpext half %x to float
  %quotient = fdiv float %wide_y, %wide_x
  %narrow = fptrunc float %quotient to half
  ret half %narrow
}

; Any other veil stays where it is.
define float @floats(float %y, float %x) {
  %quotient = fdiv float %y, %x
  ret float %quotient
}
