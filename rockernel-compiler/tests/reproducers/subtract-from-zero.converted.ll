; `(0 as f32 - x) * y` is -0.0 for x = 0.0 and y = 1.0, and must be +0.0.
;
; This is the fault of subtract-from-zero.ll, with a zero that appears only once its fence is gone. For `llc`, put 0.0
; in place of the fence.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; passes: uncover-conversions, subtract-from-zero
; input: 0 3f800000 ffffffff
; expect: _ _ 0

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %x = load float, ptr addrspace(1) %own
  %y_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %y = load float, ptr addrspace(1) %y_at
  %covered = call float @llvm.arithmetic.fence.f32(float 0.0)
  %count = bitcast float %covered to i32
  %zero = uitofp i32 %count to float
  %difference = fsub float %zero, %x
  %product = fmul float %difference, %y
  %product_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  store float %product, ptr addrspace(1) %product_at
  ret void
}
