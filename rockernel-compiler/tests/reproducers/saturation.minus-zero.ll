; For NVIDIA: ptxas makes a saturation of bounds whose lower one is -0.0.
;
;     max.f32 %r4, %r3, 0f80000000;
;     min.f32 %r5, %r4, 0f3F800000;
;
; With x = -2.0 the result must be -0.0. The machine code has `FADD.SAT`, which gives 0.0.
;
; `ptxas -arch sm_90` of CUDA 13.0.88 shows it in `nvdisasm`, and the conformance test `saturate_from_minus_zero` on an
; H100.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_80
; target: sm_80
; wrong-code: max\.f32\s+%r\d+, %r\d+, 0f80000000;

define ptx_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr float, ptr addrspace(1) %memory, i32 %lane
  %x = load float, ptr addrspace(1) %own
  %difference = fadd float %x, -0.5
  %not_negative = call float @llvm.maxnum.f32(float %difference, float -0.0)
  %bounded = call float @llvm.minnum.f32(float %not_negative, float 1.0)
  store float %bounded, ptr addrspace(1) %own
  ret void
}
