; The routine goes into its caller, and is deleted.
define float @__rockernel_math_exp_f32(float %x) noinline {
  %square = fmul float %x, %x
  ret float %square
}

; This is no routine, so it stays a call.
define internal float @helper(float %x) noinline {
  %twice = fadd float %x, %x
  ret float %twice
}

define float @caller(float %x) {
  %first = call float @__rockernel_math_exp_f32(float %x)
  %second = call float @helper(float %first)
  ret float %second
}
