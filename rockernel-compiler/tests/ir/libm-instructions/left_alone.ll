; `libm::math::generic::ceil::ceil_status::<f32>`, of a version that returns no status.
declare float @_RINvNtNtNtCs1_4libm4math7generic4ceil11ceil_statusfE(float)
; `libm::math::generic::fmod::fmod::<f32>`
declare float @_RINvNtNtNtCs1_4libm4math7generic4fmod4fmodfE(float, float)

; The signature is not the known one, so the call stays.
define float @typed_otherwise(float %x) {
  %result = call float @_RINvNtNtNtCs1_4libm4math7generic4ceil11ceil_statusfE(float %x)
  ret float %result
}

; No instruction gives a remainder, so the call stays.
define float @no_instruction(float %x, float %y) {
  %result = call float @_RINvNtNtNtCs1_4libm4math7generic4fmod4fmodfE(float %x, float %y)
  ret float %result
}
