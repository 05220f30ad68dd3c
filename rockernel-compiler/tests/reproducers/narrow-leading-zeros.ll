; The byte 1 has 31 leading zeros, if zero is to give -1.
;
; `performCtlz_CttzCombine` in AMDGPUISelLowering.cpp makes `v_ffbh_u32` of the select. `getFFBX_U32` extends the
; operand to 32 bits, and does not subtract the 24 zeros that it gains.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; input: 1
; expect: _ 7

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %x = load i8, ptr addrspace(1) %own
  %zeros = call i8 @llvm.ctlz.i8(i8 %x, i1 true)
  %is_zero = icmp eq i8 %x, 0
  %result = select i1 %is_zero, i8 -1, i8 %zeros
  %result_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  store i8 %result, ptr addrspace(1) %result_at
  ret void
}
