; target: gfx942

; The bits of this result can be seen, so each element is negated alone.
define <2 x float> @returned(<2 x float> %pair) {
  %negated = fneg <2 x float> %pair
  ret <2 x float> %negated
}

; Arithmetic quiets a NaN anyway, so this is left alone.
define <2 x float> @multiplied(<2 x float> %pair, <2 x float> %factors) {
  %negated = fneg <2 x float> %pair
  %products = fmul <2 x float> %negated, %factors
  ret <2 x float> %products
}

; Halves are negated by an exclusive or, and are left alone.
define <2 x half> @halves(<2 x half> %pair) {
  %negated = fneg <2 x half> %pair
  ret <2 x half> %negated
}
