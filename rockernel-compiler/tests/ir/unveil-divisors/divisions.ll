; passes: veil-divisors, unveil-divisors

; The division gets its own divisor back, and the veil is erased.
define float @by_a_root(float %y, float %x) {
  %root = call float @llvm.sqrt.f32(float %x)
  %quotient = fdiv float %y, %root
  ret float %quotient
}
