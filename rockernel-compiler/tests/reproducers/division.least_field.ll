; In 64 bits, -8388608 / -1 comes out negative.
;
; `LowerDIVREM24` in AMDGPUISelLowering.cpp extends the quotient's sign from as many bits as the operands need. This
; quotient needs one more. AMDGPUCodeGenPrepare.cpp leaves the division to the DAG, which alone knows the width of the
; fields.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; llvm: 23
; input: 800000 ffffff
; expect: _ _ 800000 0

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load i32, ptr addrspace(1) %own
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load i32, ptr addrspace(1) %b_at
  %a_field = call i32 @llvm.amdgcn.sbfe.i32(i32 %a, i32 0, i32 24)
  %b_field = call i32 @llvm.amdgcn.sbfe.i32(i32 %b, i32 0, i32 24)
  %dividend = sext i32 %a_field to i64
  %divisor = sext i32 %b_field to i64
  %quotient = sdiv i64 %dividend, %divisor
  %quotient_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  store i64 %quotient, ptr addrspace(1) %quotient_at, align 4
  ret void
}
