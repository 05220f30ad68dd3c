; This marker must keep its place, so it gets memory of its own to touch.
declare i64 @__rockernel_wave_active()

; This one depends on its arguments alone.
declare float @__rockernel_matrix_f16(half, half, float)

; Nothing may be assumed of a barrier.
declare void @__rockernel_wave_barrier(i64)

; AMD's hardware knows the lanes in any function, so inlining is left to LLVM.
define i64 @asks() {
  %lanes = call i64 @__rockernel_wave_active()
  ret i64 %lanes
}
