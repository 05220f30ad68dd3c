; target: sm_80

; The system's scope needs assembly. NVIDIA adds the negation even of an integer.
declare i32 @__rockernel_atomic_sub_u32(ptr, i32, i32)
declare i64 @__rockernel_atomic_min_i64(ptr, i64, i32)
declare double @__rockernel_atomic_swap_f64(ptr, double, i32)

; PTX has no maximum of floats, so every scope is left to LLVM.
declare float @__rockernel_atomic_max_f32(ptr, float, i32)

; A small operand goes to a loop, since the instruction would flush it to zero.
declare float @__rockernel_atomic_sub_f32(ptr, float, i32)
