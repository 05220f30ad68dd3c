; target: sm_80

declare float @__rockernel_math_exp_f32(float)

; The routines take scalars, so each element gets a call of its own.
define <2 x float> @exponentials(<2 x float> %x) {
  %result = call <2 x float> @llvm.exp.v2f32(<2 x float> %x)
  ret <2 x float> %result
}
