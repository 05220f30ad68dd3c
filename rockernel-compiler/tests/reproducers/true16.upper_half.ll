; The sign of a uniform `f32` is read from its lower half.
;
; With `real-true16`, the pattern for `copysign` of a zero in SIInstructions.td takes `hi16` of the float. The float
; is uniform but in a vector register, and when SIFixSGPRCopies.cpp moves its users to the vector unit, `hi16` becomes
; `lo16`. Both halves of the result must be -0.0.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+real-true16
; input: bf800000 bc00
; expect: _ _ 80008000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %wide_sign = load volatile float, ptr addrspace(1) %memory
  %other_sign_at = getelementptr i32, ptr addrspace(1) %memory, i32 1
  %other_sign = load volatile half, ptr addrspace(1) %other_sign_at
  %sign = fptrunc float %wide_sign to half
  %upper = call half @llvm.copysign.f16(half 0xH0000, half %sign)
  %lower = call half @llvm.copysign.f16(half %upper, half %other_sign)
  %half_done = insertelement <2 x half> poison, half %lower, i32 0
  %pair = insertelement <2 x half> %half_done, half %upper, i32 1
  %pair_at = getelementptr i32, ptr addrspace(1) %memory, i32 2
  store <2 x half> %pair, ptr addrspace(1) %pair_at
  ret void
}
