; A 16-bit arithmetic shift that is widened with zeros gets copies of its sign instead.
;
; `matchSDWAOperand` in SIPeepholeSDWA.cpp merges `v_ashrrev_i16 8` into its user as a byte with its sign extended to
; 32 bits. The shift clears the upper half, and the `zext` relies on that. 0xffff + 1 must be 0x10000, and is 0.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; llvm: 22
; input: fffc 1
; expect: _ _ 10000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load i16, ptr addrspace(1) %own
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load i32, ptr addrspace(1) %b_at
  %moved = add i16 %a, 3
  %upper = ashr i16 %moved, 8
  %wide = zext i16 %upper to i32
  %sum = add i32 %wide, %b
  %sum_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  store i32 %sum, ptr addrspace(1) %sum_at
  ret void
}
