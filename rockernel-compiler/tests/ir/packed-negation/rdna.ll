; RDNA has no arithmetic on pairs of `f32`, so the negation is left alone.
define <2 x float> @returned(<2 x float> %pair) {
  %negated = fneg <2 x float> %pair
  ret <2 x float> %negated
}
