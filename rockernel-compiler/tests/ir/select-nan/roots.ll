; A constant NaN beside a root is chosen as bits, so that its payload stays.
define float @nan_or_root(float %x) {
  %root = call float @llvm.sqrt.f32(float %x)
  %negative = fcmp olt float %x, 0.0
  %result = select i1 %negative, float 0x7FF8024680000000, float %root
  ret float %result
}

; So it is with the arms exchanged.
define double @root_or_nan(i1 %is_valid, double %x) {
  %root = call double @llvm.sqrt.f64(double %x)
  %result = select i1 %is_valid, double %root, double 0x7FF8000000000001
  ret double %result
}

; A NaN beside another value stays, and so does a root beside another constant.
define void @others(i1 %flag, float %x) {
  %root = call float @llvm.sqrt.f32(float %x)
  %no_root = select i1 %flag, float 0x7FF8000000000000, float %x
  %no_nan = select i1 %flag, float 0.0, float %root
  ret void
}
