; In 64 bits, -2147483648 / -1 comes out negative.
;
; `shrinkDivRem64` in AMDGPUCodeGenPrepare.cpp divides in 32 bits if both operands fit in them. This quotient needs
; 33.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; llvm: 22
; input: 80000000 ffffffff
; expect: _ _ 80000000 0

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load i32, ptr addrspace(1) %own
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load i32, ptr addrspace(1) %b_at
  %dividend = sext i32 %a to i64
  %divisor = sext i32 %b to i64
  %quotient = sdiv i64 %dividend, %divisor
  %quotient_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  store i64 %quotient, ptr addrspace(1) %quotient_at, align 4
  ret void
}
