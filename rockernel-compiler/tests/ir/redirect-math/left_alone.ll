declare float @__rockernel_math_sin_f32(float)
declare float @__rockernel_math_from_u128_f32(i128)
declare i128 @__rockernel_math_to_i128_f32(float)

declare i32 @sinf(float)

; The GPU casts narrower integers itself.
define i64 @narrow_casts(i64 %n) {
  %single = uitofp i64 %n to float
  %back = call i64 @llvm.fptosi.sat.i64.f32(float %single)
  ret i64 %back
}

; These intrinsics are exact instructions.
define float @exact(float %x, float %y) {
  %root = call float @llvm.sqrt.f32(float %x)
  %least = call float @llvm.minimumnum.f32(float %root, float %y)
  ret float %least
}

; This callee has the name of a C function, but another type.
define i32 @namesake(float %x) {
  %result = call i32 @sinf(float %x)
  ret i32 %result
}
