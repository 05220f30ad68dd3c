; kernel: strict
; kernel: fused fuse
; kernel: fast fast_math

declare float @__rockernel_math_sin_f32(float)
declare float @__rockernel_math_fast_sin_f32(float)
declare float @__rockernel_math_tan_f32(float)

; Nothing changes.
define void @strict(ptr %out, float %x) {
  %product = fmul float %x, %x
  %sine = call float @__rockernel_math_sin_f32(float %product)
  store float %sine, ptr %out
  ret void
}

; Only the product, the negation and the sum get `contract`.
define void @fused(ptr %out, float %x) {
  %product = fmul float %x, %x
  %negated = fneg float %product
  %sum = fadd float %negated, %x
  %quotient = fdiv float %sum, %x
  %root = call float @llvm.sqrt.f32(float %quotient)
  %sine = call float @__rockernel_math_sin_f32(float %root)
  %old = atomicrmw fadd ptr %out, float %sine monotonic
  ret void
}

; All arithmetic gets the algebraic flags, and the `f32` division and root get `afn` too. The sine becomes its
; approximation, but the tangent has none. The atomic addition may be combined with those of other lanes.
define void @fast(ptr %out, float %x, double %y) {
  %difference = fsub float %x, %x
  %quotient = fdiv float %difference, %x
  %root = call float @llvm.sqrt.f32(float %quotient)
  %sine = call float @__rockernel_math_sin_f32(float %root)
  %tangent = call float @__rockernel_math_tan_f32(float %sine)
  %old = atomicrmw fadd ptr %out, float %tangent monotonic
  %wide.quotient = fdiv double %y, %y
  %wide.root = call double @llvm.sqrt.f64(double %wide.quotient)
  store double %wide.root, ptr %out
  ret void
}
