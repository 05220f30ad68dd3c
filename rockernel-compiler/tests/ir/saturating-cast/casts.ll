; target: gfx942

; This goes to 32 bits first.
define i16 @saturating(float %x) {
  %short = call i16 @llvm.fptosi.sat.i16.f32(float %x)
  ret i16 %short
}

; The clamp must not see the plain cast.
define i32 @clamped(float %x) {
  %word = fptosi float %x to i32
  %below = call i32 @llvm.smin.i32(i32 %word, i32 32767)
  %within = call i32 @llvm.smax.i32(i32 %below, i32 -32768)
  ret i32 %within
}

; These are lowered rightly.
define i16 @others(float %x, double %y) {
  %unsigned = call i16 @llvm.fptoui.sat.i16.f32(float %x)
  %of_double = call i16 @llvm.fptosi.sat.i16.f64(double %y)
  %sum = add i16 %unsigned, %of_double
  ret i16 %sum
}
