; A select gives the NaN that was compared, where it must give a constant.
;
; `performSelectCombine` in SIISelLowering.cpp saves a literal by giving %x where it "equals" 10.0. It takes the
; failure of `one` for equality, though a NaN fails too.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; input: 7fc00000 3f800000
; expect: _ _ 41200000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %x = load float, ptr addrspace(1) %own
  %y_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %y = load float, ptr addrspace(1) %y_at
  %differs = fcmp one float %x, 10.0
  %result = select i1 %differs, float %y, float 10.0
  %result_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  store float %result, ptr addrspace(1) %result_at
  ret void
}
