; Two multiply-adds of `f16` give an inexact result where each is exact.
;
; `performFMACombine` in SIISelLowering.cpp makes `v_dot2_f32_f16` of them if they may be contracted. That instruction
; is not two multiply-adds: on RDNA 3 it is inexact where signs differ, and gfx90a flushes subnormals. 3 * 8 + (8 * 4
; - 1) must be 55.0, and is the next float.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; input: 48004200 44004800 bf800000
; expect: _ _ _ 425c0000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load <2 x half>, ptr addrspace(1) %own
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load <2 x half>, ptr addrspace(1) %b_at
  %c_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  %c = load float, ptr addrspace(1) %c_at
  %a0 = extractelement <2 x half> %a, i32 0
  %a0_wide = fpext half %a0 to float
  %b0 = extractelement <2 x half> %b, i32 0
  %b0_wide = fpext half %b0 to float
  %a1 = extractelement <2 x half> %a, i32 1
  %a1_wide = fpext half %a1 to float
  %b1 = extractelement <2 x half> %b, i32 1
  %b1_wide = fpext half %b1 to float
  %inner = call contract float @llvm.fma.f32(float %a1_wide, float %b1_wide, float %c)
  %outer = call contract float @llvm.fma.f32(float %a0_wide, float %b0_wide, float %inner)
  %outer_at = getelementptr i32, ptr addrspace(1) %own, i32 3
  store float %outer, ptr addrspace(1) %outer_at
  ret void
}
