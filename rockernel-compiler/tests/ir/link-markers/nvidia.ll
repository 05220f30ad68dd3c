; target: sm_80

; Each of these markers gets a body. Those that the module does not name stay out.
declare void @__rockernel_barrier()
declare void @__rockernel_wave_barrier(i64)
declare void @__rockernel_end_wave()
declare void @__rockernel_fence_acquire(i32)
declare void @__rockernel_copy_async(ptr, ptr, i32)
declare [8 x i32] @__rockernel_load_blocks(ptr)
declare [8 x i32] @__rockernel_load_blocks_transposed(ptr)
