; The remainder of two 24-bit numbers is wrong: 16777214 % 3 gives 16777215, and must give 2.
;
; `expandDivRem24` in AMDGPUCodeGenPrepare.cpp multiplies by a rounded reciprocal in `f32`. The quotient can come out
; one too great, and only one that is too small is corrected.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; llvm: 22
; input: fffffe 3
; expect: _ _ 2

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load i32, ptr addrspace(1) %own
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load i32, ptr addrspace(1) %b_at
  %dividend = and i32 %a, 16777215
  %divisor = and i32 %b, 16777215
  %remainder = urem i32 %dividend, %divisor
  %remainder_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  store i32 %remainder, ptr addrspace(1) %remainder_at
  ret void
}
