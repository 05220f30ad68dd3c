; For NVIDIA: ptxas makes a saturation of a minimum with 1 and then a maximum with 0, which differs for a NaN.
;
;     min.f32 %r3, %r2, 0f3F800000;
;     max.f32 %r4, %r3, 0f00000000;
;
; The minimum of a NaN and 1.0 is 1.0, so with x = NaN the result must be 3.0. The machine code has `FADD.SAT`, which
; makes 0.0 of a NaN, and gives 2.0.
;
; `ptxas -arch sm_90` of CUDA 13.0.88 shows it in `nvdisasm`, and the conformance test `at_most_one_then_positive` on an
; H100.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_80
; target: sm_80
; wrong-code: max\.f32\s+%r\d+, %r\d+, 0f00000000;

define ptx_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr float, ptr addrspace(1) %memory, i32 %lane
  %x = load float, ptr addrspace(1) %own
  %at_most_one = call float @llvm.minnum.f32(float %x, float 1.0)
  %bounded = call float @llvm.maxnum.f32(float %at_most_one, float 0.0)
  %result = fadd float %bounded, 2.0
  store float %result, ptr addrspace(1) %own
  ret void
}
