; The sum is covered, and the product is not.
define float @sum(float %x, float %y) {
  %sum = fadd float %x, 0.0
  %product = fmul float %x, %y
  %maximum = call float @llvm.maximumnum.f32(float %sum, float %product)
  ret float %maximum
}

; The cover goes under a widening, so that the minimum can still be narrowed.
define float @widened(half %x) {
  %difference = fsub half 0.0, %x
  %wide = fpext half %difference to float
  %minimum = call float @llvm.minimumnum.f32(float %wide, float 6.0)
  ret float %minimum
}

; These give their bound for either zero, so they are left alone.
define void @left_alone(float %x) {
  %sum = fadd float %x, 0.0
  %maximum = call float @llvm.maximumnum.f32(float %sum, float 0.0)
  %minimum = call float @llvm.minimumnum.f32(float %sum, float -1.0)
  ret void
}
