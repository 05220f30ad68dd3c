declare float @__rockernel_math_sin_f32(float)
declare double @__rockernel_math_ln_f64(double)
declare float @__rockernel_math_powi_f32(float, i32)
declare float @__rockernel_math_rem_f32(float, float)
declare float @__rockernel_math_erf_f32(float)
declare double @__rockernel_math_erf_f64(double)
declare float @__rockernel_math_from_u128_f32(i128)
declare i128 @__rockernel_math_to_i128_f64(double)

declare float @erff(float)
declare double @erf(double)
declare float @sqrtf(float)
declare double @fma(double, double, double)

; Each intrinsic becomes the routine for its type, under the library's name.
define double @intrinsics(float %x, i32 %power) {
  %sine = call float @llvm.sin.f32(float %x)
  %raised = call float @llvm.powi.f32.i32(float %sine, i32 %power)
  %wide = fpext float %raised to double
  %logarithm = call double @llvm.log.f64(double %wide)
  ret double %logarithm
}

; So does `frem`, which the back ends compute inexactly.
define float @remainder(float %x, float %y) {
  %rest = frem float %x, %y
  ret float %rest
}

; So do C's functions. The last letter of `erf` is no suffix for `float`.
define double @c_functions(float %x) {
  %single = call float @erff(float %x)
  %wide = fpext float %single to double
  %double = call double @erf(double %wide)
  ret double %double
}

; These C functions become intrinsics, since they are instructions.
define double @c_instructions(float %x, double %y) {
  %root = call float @sqrtf(float %x)
  %wide = fpext float %root to double
  %sum = call double @fma(double %wide, double %y, double %y)
  ret double %sum
}

; Both casts of 128 bits become routines.
define i128 @wide_casts(i128 %n) {
  %single = uitofp i128 %n to float
  %double = fpext float %single to double
  %back = call i128 @llvm.fptosi.sat.i128.f64(double %double)
  ret i128 %back
}
