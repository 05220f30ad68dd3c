; On NVIDIA, an atomic addition of `f32` flushes subnormal numbers to zero, in a function that keeps them.
;
; NVPTX selects `atom.add.f32` for `atomicrmw fadd`, whatever the function's denormal mode, and PTX defines that
; instruction to flush in global memory. The marker stands for `atomicrmw fadd ptr %cell, float %term monotonic`, which
; `llc` needs in its place. The test looks for the compare-and-swap that a small operand must take.
;
; llc: -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80
; target: sm_80
; passes: link-markers
; missing-code: atom\S*\.cas\.b32

declare float @__rockernel_atomic_add_f32(ptr, float, i32)

define float @reproducer(ptr %cell, float %term, i32 %scope) {
  %held = call float @__rockernel_atomic_add_f32(ptr %cell, float %term, i32 %scope)
  ret float %held
}
