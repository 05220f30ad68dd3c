; What an atomic reads is frozen, and a store reads nothing.
declare i32 @__rockernel_atomic_load_u32(ptr, i32)
declare void @__rockernel_atomic_store_f64(ptr, double, i32)

; Floats are compared as bits.
declare float @__rockernel_atomic_cas_f32(ptr, float, float, i32)

; The sign chooses the instruction. Only the system's scope goes without the promises about memory.
declare i64 @__rockernel_atomic_min_u64(ptr, i64, i32)
declare i32 @__rockernel_atomic_max_i32(ptr, i32, i32)

; AMD subtracts integers, but adds a float's negation.
declare i32 @__rockernel_atomic_sub_u32(ptr, i32, i32)
declare float @__rockernel_atomic_sub_f32(ptr, float, i32)
