; target: sm_80

; In this order a NaN gives 0.0, as a saturation does.
define float @maximum_first(float %x) {
  %not_negative = call float @llvm.maxnum.f32(float %x, float 0.0)
  %bounded = call float @llvm.minnum.f32(float %not_negative, float 1.0)
  ret float %bounded
}

; A saturation has no other upper bound than 1.0.
define float @up_to_two(float %x) {
  %at_most_two = call float @llvm.minnum.f32(float %x, float 2.0)
  %bounded = call float @llvm.maxnum.f32(float %at_most_two, float 0.0)
  ret float %bounded
}

; `double` has no saturation.
define double @wide(double %x) {
  %at_most_one = call double @llvm.minnum.f64(double %x, double 1.0)
  %bounded = call double @llvm.maxnum.f64(double %at_most_one, double 0.0)
  ret double %bounded
}
