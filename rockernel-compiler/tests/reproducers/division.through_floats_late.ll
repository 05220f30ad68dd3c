; The remainder of two 24-bit numbers is wrong: 16777214 % 3 gives 16777215, and must give 2.
;
; `LowerDIVREM24` in AMDGPUISelLowering.cpp multiplies by a rounded reciprocal in `f32`. The quotient can come out one
; too great, and only one that is too small is corrected. AMDGPUCodeGenPrepare.cpp stops at 22 bits for that reason,
; but leaves this division to the DAG, which alone knows the width of the fields.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; llvm: 23
; input: fffffe 3
; expect: _ _ 2 0

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load i32, ptr addrspace(1) %own
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load i32, ptr addrspace(1) %b_at
  %a_field = call i32 @llvm.amdgcn.ubfe.i32(i32 %a, i32 0, i32 24)
  %b_field = call i32 @llvm.amdgcn.ubfe.i32(i32 %b, i32 0, i32 24)
  %dividend = sext i32 %a_field to i64
  %divisor = sext i32 %b_field to i64
  %remainder = srem i64 %dividend, %divisor
  %remainder_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  store i64 %remainder, ptr addrspace(1) %remainder_at, align 4
  ret void
}
