; A negated clamp of NaN gives the wrong bound, also where a select is its maximum.
;
; `performFNegCombine` in AMDGPUISelLowering.cpp moves a negation into the operands of `v_med3_f32`. With a NaN that
; instruction gives the least of the others, so -0.0 becomes -4.0. The negation is of a vector, so that it arrives
; after the median is formed.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; llvm: 22
; input: 7fc00000 3f800000
; expect: _ _ 80000000 80000000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load float, ptr addrspace(1) %own
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load float, ptr addrspace(1) %b_at
  %sum = fadd float %a, %b
  %sum_positive = fcmp ogt float %sum, 0.0
  %sum_above = select i1 %sum_positive, float %sum, float 0.0
  %first = call float @llvm.minnum.f32(float %sum_above, float 4.0)
  %product = fmul float %a, %b
  %product_positive = fcmp ogt float %product, 0.0
  %product_above = select i1 %product_positive, float %product, float 0.0
  %second = call float @llvm.minnum.f32(float %product_above, float 4.0)
  %half_done = insertelement <2 x float> poison, float %first, i32 0
  %pair = insertelement <2 x float> %half_done, float %second, i32 1
  %negated = fneg <2 x float> %pair
  %negated_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  store <2 x float> %negated, ptr addrspace(1) %negated_at, align 4
  ret void
}
