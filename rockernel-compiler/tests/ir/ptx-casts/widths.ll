; target: sm_80

; Only the cast from `float` to 32 bits needs no test for a NaN. That to a byte stays.
define void @casts(float %x, double %y, ptr %out) {
  %word = call i32 @llvm.fptosi.sat.i32.f32(float %x)
  store volatile i32 %word, ptr %out
  %index = call i64 @llvm.fptoui.sat.i64.f32(float %x)
  store volatile i64 %index, ptr %out
  %of_double = call i32 @llvm.fptoui.sat.i32.f64(double %y)
  store volatile i32 %of_double, ptr %out
  %byte = call i8 @llvm.fptoui.sat.i8.f32(float %x)
  store volatile i8 %byte, ptr %out
  ret void
}
