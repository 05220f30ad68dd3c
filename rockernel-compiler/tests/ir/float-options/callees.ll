; kernel: fused fuse
; kernel: fast fast_math

; Both kernels call this, so it gets only `contract`.
define internal float @shared(float %x) {
  %square = fmul float %x, %x
  ret float %square
}

; Only `fast` calls this, so it gets all the algebraic flags.
define internal float @private(float %x) {
  %square = fmul float %x, %x
  ret float %square
}

; A routine keeps every rounding, and so does what it calls.
define float @__rockernel_math_tan_f32(float %x) {
  %square = fmul float %x, %x
  %result = call float @polynomial(float %square)
  ret float %result
}

define internal float @polynomial(float %x) {
  %square = fmul float %x, %x
  ret float %square
}

define void @fused(float %x) {
  %a = call float @shared(float %x)
  ret void
}

define void @fast(float %x) {
  %a = call float @shared(float %x)
  %b = call float @private(float %x)
  %c = call float @__rockernel_math_tan_f32(float %x)
  ret void
}
