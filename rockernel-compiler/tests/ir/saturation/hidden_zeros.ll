; target: sm_80

; This gives 1.0 for a NaN, and a saturation would give 0.0. So the zero is loaded.
define float @minimum_first(float %x) {
  %at_most_one = call float @llvm.minnum.f32(float %x, float 1.0)
  %bounded = call float @llvm.maxnum.f32(float %at_most_one, float 0.0)
  ret float %bounded
}

; Rust's `min` and `max` may be these intrinsics too.
define float @minimum_number_first(float %x) {
  %at_most_one = call nsz float @llvm.minimumnum.f32(float %x, float 1.0)
  %bounded = call nsz float @llvm.maximumnum.f32(float %at_most_one, float 0.0)
  ret float %bounded
}

; A saturation never gives -0.0, so this zero is hidden in either order.
define float @from_minus_zero(float %x) {
  %not_negative = call float @llvm.maxnum.f32(float %x, float -0.0)
  %bounded = call float @llvm.minnum.f32(float %not_negative, float 1.0)
  ret float %bounded
}

; ptxas knows the bounds as selects too. A `half` loads only its own two bytes.
define half @selects(half %x) {
  %below = fcmp olt half %x, 1.0
  %at_most_one = select i1 %below, half %x, half 1.0
  %above = fcmp ogt half %at_most_one, 0.0
  %bounded = select i1 %above, half %at_most_one, half 0.0
  ret half %bounded
}
