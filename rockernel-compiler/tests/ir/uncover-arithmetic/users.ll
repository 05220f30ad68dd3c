; Only arithmetic and intrinsics use the conversion, so its cover goes.
define double @only_arithmetic(float %x) {
  %wide = fpext float %x to double
  %covered = call double @llvm.arithmetic.fence.f64(double %wide)
  %root = call double @llvm.sqrt.f64(double %covered)
  %sum = fadd double %covered, %root
  ret double %sum
}

; The comparison gets the conversion itself, and the select keeps the cover.
define double @compared_and_chosen(float %x) {
  %wide = fpext float %x to double
  %covered = call double @llvm.arithmetic.fence.f64(double %wide)
  %negative = fcmp olt double %covered, 0.0
  %result = select i1 %negative, double 0.0, double %covered
  ret double %result
}

; A stored value may still become a select's arm, so it stays covered.
define void @stored(double %x, ptr %out) {
  %narrow = fptrunc double %x to float
  %covered = call float @llvm.arithmetic.fence.f32(float %narrow)
  store float %covered, ptr %out
  ret void
}

; A constant needs no cover.
define double @constant(i1 %flag) {
  %covered = call double @llvm.arithmetic.fence.f64(double 2.0)
  %result = select i1 %flag, double 0.0, double %covered
  ret double %result
}

; Nor does a converted one, which then folds.
define void @converted_constant(ptr %out) {
  %source = call float @llvm.arithmetic.fence.f32(float 0.0)
  %narrow = fptrunc float %source to half
  %covered = call half @llvm.arithmetic.fence.f16(half %narrow)
  store half %covered, ptr %out
  ret void
}

; A quotient of halves can be narrowed, and so can a short integer. A word stays covered.
define void @to_half(half %x, i16 %short, i32 %word, ptr %out) {
  %wide = fpext half %x to float
  %quotient = fdiv float 1.0, %wide
  %covered_quotient = call float @llvm.arithmetic.fence.f32(float %quotient)
  %first = fptrunc float %covered_quotient to half
  store volatile half %first, ptr %out
  %small = uitofp i16 %short to float
  %covered_small = call float @llvm.arithmetic.fence.f32(float %small)
  %second = fptrunc float %covered_small to half
  store volatile half %second, ptr %out
  %large = uitofp i32 %word to float
  %covered_large = call float @llvm.arithmetic.fence.f32(float %large)
  %third = fptrunc float %covered_large to half
  store volatile half %third, ptr %out
  ret void
}
