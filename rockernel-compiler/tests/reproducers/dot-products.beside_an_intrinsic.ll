; `(a * b >> 8) + c * d` of bytes is computed as `a * b + 8 + c * d`.
;
; `performAddCombine` in SIISelLowering.cpp follows a chain of products to make `v_dot4_u32_u8`, and does not check
; that each link is an addition. (32 * 16 >> 8) + 3 * 5 must be 17. This kernel also asks for a dot product, so it
; cannot do without the feature.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; input: 20 10 3 5
; expect: _ _ _ _ 11 200

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load i8, ptr addrspace(1) %own
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load i8, ptr addrspace(1) %b_at
  %c_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  %c = load i8, ptr addrspace(1) %c_at
  %d_at = getelementptr i32, ptr addrspace(1) %own, i32 3
  %d = load i8, ptr addrspace(1) %d_at
  %a_wide = zext i8 %a to i32
  %b_wide = zext i8 %b to i32
  %c_wide = zext i8 %c to i32
  %d_wide = zext i8 %d to i32
  %first = mul i32 %a_wide, %b_wide
  %scaled = lshr i32 %first, 8
  %second = mul i32 %c_wide, %d_wide
  %sum = add i32 %scaled, %second
  %sum_at = getelementptr i32, ptr addrspace(1) %own, i32 4
  store i32 %sum, ptr addrspace(1) %sum_at
  %dot = call i32 @llvm.amdgcn.udot4(i32 %a_wide, i32 %b_wide, i32 0, i1 false)
  %dot_at = getelementptr i32, ptr addrspace(1) %own, i32 5
  store i32 %dot, ptr addrspace(1) %dot_at
  ret void
}
