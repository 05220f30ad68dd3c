; A minimum and a maximum lose the flag. An addition that has it was asked to, and keeps it.
define float @limited(float %x, float %y) {
  %above = call nsz float @llvm.maximumnum.f32(float %x, float 0.0)
  %below = call nsz float @llvm.minimumnum.f32(float %above, float 1.0)
  %sum = fadd nsz float %below, %y
  ret float %sum
}
