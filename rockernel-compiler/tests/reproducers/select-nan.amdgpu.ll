; A choice between a constant NaN and a square root becomes the root, whose NaN has other bits.
;
; `DAGCombiner::SimplifySelectOps` drops the select because the root of a negative number is a NaN too. But a select
; must give its operand's bits: with x = -1.0 the result is 0x7fc01234, and the code never mentions that constant.
;
; llc: -O3 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; input: bf800000
; expect: 7fc01234

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr float, ptr addrspace(1) %memory, i32 %lane
  %x = load float, ptr addrspace(1) %own
  %root = call float @llvm.sqrt.f32(float %x)
  %negative = fcmp olt float %x, 0.0
  %result = select i1 %negative, float 0x7FF8024680000000, float %root
  store float %result, ptr addrspace(1) %own
  ret void
}
