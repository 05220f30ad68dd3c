; A choice between a float and zero becomes a minimum, which gives the other zero.
;
; `matchSelectPattern` in ValueTracking.cpp takes the select for a minimum though it has no `nsz`, and
; `SelectionDAGBuilder::visitSelect` makes one. With x = -0.0 the comparison fails, so the result is 0.0. The hardware's
; minimum is -0.0. llvm-project#93414.
;
; llc: -O3 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; input: 80000000
; expect: 00000000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr float, ptr addrspace(1) %memory, i32 %lane
  %x = load float, ptr addrspace(1) %own
  %negative = fcmp olt float %x, 0.0
  %result = select i1 %negative, float %x, float 0.0
  store float %result, ptr addrspace(1) %own
  ret void
}
