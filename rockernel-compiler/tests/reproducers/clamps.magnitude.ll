; A clamp of `max(x, |x|)` becomes a clamp of `x`.
;
; `isClamp` in SIFoldOperands.cpp takes a clamped maximum of one register with itself for a plain clamp, and overlooks
; the modifier of the second operand. -0.5 + 0.25 has the magnitude 0.25, and the result is 0.0.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; input: bf000000 3e800000
; expect: _ _ 3e800000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load float, ptr addrspace(1) %own
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load float, ptr addrspace(1) %b_at
  %sum = fadd float %a, %b
  %magnitude = call float @llvm.fabs.f32(float %sum)
  %greater = call float @llvm.maxnum.f32(float %sum, float %magnitude)
  %above = call float @llvm.maxnum.f32(float %greater, float 0.0)
  %clamped = call float @llvm.minnum.f32(float %above, float 1.0)
  %clamped_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  store float %clamped, ptr addrspace(1) %clamped_at
  ret void
}
