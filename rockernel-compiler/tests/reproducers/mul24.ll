; A 64-bit multiply-add uses the bits of a factor that a mask has cleared.
;
; AMDGPUCodeGenPrepare.cpp makes `llvm.amdgcn.mul.u24` of the product. That reads only 24 bits, so `simplifyMul24`
; drops the masks. A pattern in VOP3Instructions.td then selects `v_mad_u64_u32` for it and the addition, which reads
; all 32. 2 * 3 + 4 must be 10.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; input: 1000002 1000003 4 0
; expect: _ _ _ _ a 0

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load i32, ptr addrspace(1) %own
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load i32, ptr addrspace(1) %b_at
  %c_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  %c = load i64, ptr addrspace(1) %c_at, align 4
  %a_masked = and i32 %a, 16777215
  %b_masked = and i32 %b, 16777215
  %a_wide = zext i32 %a_masked to i64
  %b_wide = zext i32 %b_masked to i64
  %product = mul i64 %a_wide, %b_wide
  %sum = add i64 %product, %c
  %sum_at = getelementptr i32, ptr addrspace(1) %own, i32 4
  store i64 %sum, ptr addrspace(1) %sum_at, align 4
  ret void
}
