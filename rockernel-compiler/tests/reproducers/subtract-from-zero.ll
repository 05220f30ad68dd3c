; `(0.0 - x) * y` is -0.0 for x = 0.0 and y = 1.0, and must be +0.0.
;
; `SelectVOP3ModsImpl` in AMDGPUISelDAGToDAG.cpp folds a subtraction from either zero into its user as a negation.
; Only a subtraction from -0.0 is one.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; input: 0 3f800000 ffffffff
; expect: _ _ 0

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %x = load float, ptr addrspace(1) %own
  %y_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %y = load float, ptr addrspace(1) %y_at
  %difference = fsub float 0.0, %x
  %product = fmul float %difference, %y
  %product_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  store float %product, ptr addrspace(1) %product_at
  ret void
}
