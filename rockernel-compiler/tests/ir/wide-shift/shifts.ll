; target: sm_80

; A shift into the sign bit loses `nsw`, in any width.
define void @into_the_sign(i32 %word, i16 %half) {
  %of_word = shl nsw i32 %word, 31
  %of_half = shl nsw i16 %half, 15
  ret void
}

; These stay: a smaller shift is a positive factor, and an unsigned or a variable one never becomes a signed product.
define void @others(i32 %x, i32 %amount) {
  %smaller = shl nsw i32 %x, 30
  %unsigned = shl nuw i32 %x, 31
  %variable = shl nsw i32 %x, %amount
  ret void
}
