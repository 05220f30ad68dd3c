; Only arithmetic and intrinsics use the conversion, so its cover goes.
define double @only_arithmetic(float %x) {
  %wide = fpext float %x to double
  %covered = call double @llvm.canonicalize.f64(double %wide)
  %root = call double @llvm.sqrt.f64(double %covered)
  %sum = fadd double %covered, %root
  ret double %sum
}

; The comparison gets the conversion itself, and the select keeps the cover.
define double @compared_and_chosen(float %x) {
  %wide = fpext float %x to double
  %covered = call double @llvm.canonicalize.f64(double %wide)
  %negative = fcmp olt double %covered, 0.0
  %result = select i1 %negative, double 0.0, double %covered
  ret double %result
}

; A stored value may still become a select's arm, so it stays covered.
define void @stored(double %x, ptr %out) {
  %narrow = fptrunc double %x to float
  %covered = call float @llvm.canonicalize.f32(float %narrow)
  store float %covered, ptr %out
  ret void
}
