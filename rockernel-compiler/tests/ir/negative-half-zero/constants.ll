; The constant with `-0.0` is hidden.
define <2 x half> @floats(half %x) {
  %pair = insertelement <2 x half> <half poison, half -0.0>, half %x, i32 0
  ret <2 x half> %pair
}

; So is an integer with the same bits, whose store may be merged with its neighbour's.
define void @stored(ptr %address) {
  store i16 -32768, ptr %address
  ret void
}

; A positive zero is left alone.
define <2 x i16> @positive(i16 %x) {
  %pair = insertelement <2 x i16> <i16 poison, i16 0>, i16 %x, i32 0
  ret <2 x i16> %pair
}

; So is a wider number with that value.
define void @word(ptr %address) {
  store i32 32768, ptr %address
  ret void
}
