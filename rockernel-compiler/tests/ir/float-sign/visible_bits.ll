; target: sm_80

; The bits of the result are read, so an integer instruction flips the sign.
define i32 @negated_bits(float %x) {
  %negated = fneg float %x
  %bits = bitcast float %negated to i32
  ret i32 %bits
}

; Memory shows the bits too. An absolute value clears the sign.
define void @stored_magnitude(double %x, ptr %out) {
  %magnitude = call double @llvm.fabs.f64(double %x)
  store double %magnitude, ptr %out
  ret void
}

; A select passes the bits on to the caller. Each element of a vector is changed by itself.
define <2 x half> @chosen_pair(i1 %flag, <2 x half> %x, <2 x half> %y) {
  %negated = fneg <2 x half> %x
  %chosen = select i1 %flag, <2 x half> %negated, <2 x half> %y
  ret <2 x half> %chosen
}

; `copysign` reads the sign, though it is an intrinsic of floats.
define float @copied_sign(float %x) {
  %negated = fneg float %x
  %one = call float @llvm.copysign.f32(float 1.0, float %negated)
  ret float %one
}
