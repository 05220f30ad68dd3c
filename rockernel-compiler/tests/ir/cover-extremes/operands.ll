; Every operand is covered but a constant.
define float @limited(float %x, float %y) {
  %above = call float @llvm.maximumnum.f32(float %x, float -0.5)
  %below = call float @llvm.minnum.f32(float %above, float %y)
  ret float %below
}
