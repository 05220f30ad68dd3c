; A word that is put together from bytes gets bytes of its source where it should have copies of a sign.
;
; `calculateByteProvider` and `calculateSrcByte` in SIISelLowering.cpp follow an arithmetic shift to bytes beyond the
; end of its operand. So `v_perm_b32` takes the low half of %word for the upper half of %shifted, which is 0xffff.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; input: 91a3c2b5
; expect: _ ffff9191

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %word = load i32, ptr addrspace(1) %own
  %shifted = ashr i32 %word, 16
  %down = lshr i32 %shifted, 8
  %byte0 = and i32 %down, 255
  %byte1 = and i32 %shifted, 65280
  %low_two = or disjoint i32 %byte0, %byte1
  %byte2 = and i32 %shifted, 16711680
  %low_three = or disjoint i32 %low_two, %byte2
  %byte3 = and i32 %shifted, -16777216
  %packed = or disjoint i32 %low_three, %byte3
  %packed_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  store i32 %packed, ptr addrspace(1) %packed_at
  ret void
}
