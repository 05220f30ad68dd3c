; In 32 bits, -128 / -1 comes out negative.
;
; `expandDivRem24Impl` in AMDGPUCodeGenPrepare.cpp extends the quotient's sign from as many bits as the operands need.
; This quotient needs one more.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; llvm: 22
; input: 80 ff
; expect: _ _ 80

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load i8, ptr addrspace(1) %own
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load i8, ptr addrspace(1) %b_at
  %dividend = sext i8 %a to i32
  %divisor = sext i8 %b to i32
  %quotient = sdiv i32 %dividend, %divisor
  %quotient_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  store i32 %quotient, ptr addrspace(1) %quotient_at
  ret void
}
