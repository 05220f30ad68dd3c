; The flag that the optimiser has added goes again.
define float @inferred(float %x) {
  %maximum = call nsz float @llvm.maximumnum.f32(float %x, float -0.5)
  ret float %maximum
}
