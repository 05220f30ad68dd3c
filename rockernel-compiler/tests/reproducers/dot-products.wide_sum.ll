; A 64-bit sum of products of bytes loses its upper word.
;
; `performAddCombine` in SIISelLowering.cpp makes `v_dot4_u32_u8` of the chain, though that adds in 32 bits. 2 * 3 + 4
; * 5 + 0x700000000 must be 0x70000001a.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; llvm: 23
; input: 2 3 4 5 0 7
; expect: _ _ _ _ _ _ 1a 7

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
  %start_at = getelementptr i32, ptr addrspace(1) %own, i32 4
  %start = load i64, ptr addrspace(1) %start_at, align 4
  %a_wide = zext i8 %a to i64
  %b_wide = zext i8 %b to i64
  %c_wide = zext i8 %c to i64
  %d_wide = zext i8 %d to i64
  %first = mul i64 %a_wide, %b_wide
  %second = mul i64 %c_wide, %d_wide
  %inner = add i64 %first, %start
  %sum = add i64 %second, %inner
  %sum_at = getelementptr i32, ptr addrspace(1) %own, i32 6
  store i64 %sum, ptr addrspace(1) %sum_at, align 4
  ret void
}
