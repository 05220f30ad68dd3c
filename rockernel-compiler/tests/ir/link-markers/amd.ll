; Each of these markers gets a body. Those that the module does not name stay out.
declare void @__rockernel_barrier()
declare void @__rockernel_wave_barrier(i64)
declare void @__rockernel_end_wave()
declare void @__rockernel_fence_acquire(i32)
declare ptr @__rockernel_votes()
declare void @__rockernel_frozen_copy_16(ptr, ptr)
declare i32 @__rockernel_freeze(i32)
declare ptr @__rockernel_global_pointer(i64)

; The markers for the launch and the arch are left to later passes.
declare i32 @__rockernel_local_x()
declare i32 @__rockernel_wave_size()
