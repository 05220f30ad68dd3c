; Each declaration stands for a routine of the `libm` crate.

; `libm::math::generic::sqrt::sqrt_round::<f32>`
declare { float, i8 } @_RINvNtNtNtCs1_4libm4math7generic4sqrt10sqrt_roundfE(float, i8)
; `libm::math::generic::fma::fma_round::<f64>`
declare { double, i8 } @_RINvNtNtNtCs1_4libm4math7generic3fma9fma_rounddE(double, double, double, i8)
; `libm::math::generic::floor::floor_status::<f64>`
declare { double, i8 } @_RINvNtNtNtCs1_4libm4math7generic5floor12floor_statusdE(double)

; The root becomes the intrinsic, and the rounding mode is ignored.
define { float, i8 } @root(float %x) {
  %result = call { float, i8 } @_RINvNtNtNtCs1_4libm4math7generic4sqrt10sqrt_roundfE(float %x, i8 0)
  ret { float, i8 } %result
}

; So does a routine with three operands.
define { double, i8 } @fused(double %a, double %b, double %c) {
  %result = call { double, i8 } @_RINvNtNtNtCs1_4libm4math7generic3fma9fma_rounddE(double %a, double %b, double %c, i8 0)
  ret { double, i8 } %result
}

; So does one without a rounding mode.
define { double, i8 } @rounded_down(double %x) {
  %result = call { double, i8 } @_RINvNtNtNtCs1_4libm4math7generic5floor12floor_statusdE(double %x)
  ret { double, i8 } %result
}
