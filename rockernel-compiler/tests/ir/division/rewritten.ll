; The dividend's width is hidden.
define i32 @word(i32 %a, i32 %b) {
  %remainder = urem i32 %a, %b
  ret i32 %remainder
}

; The type would give the width away, so the division is widened too.
define i24 @three_bytes(i24 %a, i24 %b) {
  %quotient = udiv i24 %a, %b
  ret i24 %quotient
}

; Only bit 24 is hidden, so that the back end may still divide in 32 bits.
define i64 @unsigned_long(i64 %a, i64 %b) {
  %quotient = udiv i64 %a, %b
  ret i64 %quotient
}

; The magnitudes are divided, and that of a widened word is taken in 32 bits. The sign comes from both operands.
define i64 @signed_quotient(i32 %a, i64 %b) {
  %wide = sext i32 %a to i64
  %quotient = sdiv i64 %wide, %b
  ret i64 %quotient
}

; A remainder has the sign of the dividend alone.
define i64 @signed_remainder(i64 %a, i64 %b) {
  %remainder = srem i64 %a, %b
  ret i64 %remainder
}

; This quotient cannot overflow, so it stays signed.
define i64 @by_a_constant(i64 %a) {
  %quotient = sdiv i64 %a, 7
  ret i64 %quotient
}

; Each element is divided alone.
define <2 x i32> @pair(<2 x i32> %a, <2 x i32> %b) {
  %quotients = sdiv <2 x i32> %a, %b
  ret <2 x i32> %quotients
}
