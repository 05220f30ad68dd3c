; A routine is exported and may not be inlined.
define internal float @__rockernel_math_exp_f32(float %x) {
  %square = fmul float %x, %x
  ret float %square
}

; Any other function stays as it is.
define internal float @helper(float %x) {
  %result = call float @__rockernel_math_exp_f32(float %x)
  ret float %result
}
