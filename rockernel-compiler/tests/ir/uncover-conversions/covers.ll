; Every cover goes, whatever uses it.
define double @chosen(float %x, i1 %negative) {
  %wide = fpext float %x to double
  %covered = call double @llvm.arithmetic.fence.f64(double %wide)
  %result = select i1 %negative, double 0.0, double %covered
  ret double %result
}

; The optimiser may have left a cover on something other than a conversion, even on another cover.
define float @nested(float %x) {
  %inner = call float @llvm.arithmetic.fence.f32(float %x)
  %outer = call float @llvm.arithmetic.fence.f32(float %inner)
  ret float %outer
}
