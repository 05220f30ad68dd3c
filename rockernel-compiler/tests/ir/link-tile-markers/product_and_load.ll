; target: sm_80

declare void @__rockernel_multiply_bf16(ptr, ptr, i32)
declare void @__rockernel_copy_blocks(ptr, ptr)

; These two markers get bodies, and those that nothing calls get none.
define void @step(ptr %row, ptr %factors, ptr %sums, i32 %lane) {
  call void @__rockernel_copy_blocks(ptr %row, ptr %factors)
  call void @__rockernel_multiply_bf16(ptr %factors, ptr %sums, i32 %lane)
  ret void
}
