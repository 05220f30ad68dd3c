; A sum of two products that wraps is saturated instead, if a saturating addition follows.
;
; `UDot2SatPat` in VOP3PInstructions.td selects a clamped `v_dot2_u32_u16`, which saturates the exact total. 0xffff *
; 0xffff, twice, wraps to 0xfffc0002, and adding 1 to that does not saturate.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; llvm: 23
; input: ffffffff ffffffff 1
; expect: _ _ _ fffc0003

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load volatile i32, ptr addrspace(1) %own
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load volatile i32, ptr addrspace(1) %b_at
  %c_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  %c = load volatile i32, ptr addrspace(1) %c_at
  %a_upper = lshr i32 %a, 16
  %b_upper = lshr i32 %b, 16
  %a_lower = and i32 %a, 65535
  %b_lower = and i32 %b, 65535
  %upper = mul i32 %a_upper, %b_upper
  %lower = mul i32 %a_lower, %b_lower
  %products = add i32 %upper, %lower
  %sum = call i32 @llvm.uadd.sat.i32(i32 %products, i32 %c)
  %sum_at = getelementptr i32, ptr addrspace(1) %own, i32 3
  store i32 %sum, ptr addrspace(1) %sum_at
  ret void
}
