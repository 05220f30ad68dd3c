; A dot product with the pair (0.5, 0.0) is computed with (0.5, 0.5).
;
; LLVM encodes the pair as the inline constant 0.5: see `getInlineEncodingV216` in AMDGPUBaseInfo.cpp. By section
; 7.5.1 of RDNA 3's ISA guide, `v_dot2acc_f32_f16` takes an inline constant for both halves. With (2.0, 4.0) the
; result must be 1.0, and is 3.0.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; passes: dot-products, dot-operands
; input: 44004000 0
; expect: _ _ 3f800000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %pair = load <2 x half>, ptr addrspace(1) %own
  %sum_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %sum = load float, ptr addrspace(1) %sum_at
  %dot = call float @llvm.amdgcn.fdot2(<2 x half> <half 0xH3800, half 0xH0000>, <2 x half> %pair, float %sum, i1 false)
  %dot_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  store float %dot, ptr addrspace(1) %dot_at
  ret void
}
