; A word that is put together from bytes gets a byte of its source where it should have zero.
;
; `calculateSrcByte` in SIISelLowering.cpp follows a right shift to bytes beyond the end of its operand. So the
; `v_perm_b32` for %low_three has the selector 0x00070604, whose top byte takes byte 0 of %word.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; input: fce4ef79
; expect: _ fc0000fc fcfce479

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [4 x i32], ptr addrspace(1) %memory, i32 %lane
  %word = load i32, ptr addrspace(1) %own
  %top = lshr i32 %word, 24
  %top_in_place = and i32 %word, -16777216
  %ends = or disjoint i32 %top_in_place, %top
  %first = getelementptr i32, ptr addrspace(1) %own, i32 1
  store volatile i32 %ends, ptr addrspace(1) %first

  %byte2 = shl nuw nsw i32 %top, 16
  %down = lshr i32 %word, 8
  %byte1 = and i32 %down, 65280
  %middle = or disjoint i32 %byte2, %byte1
  %byte0 = and i32 %word, 255
  %low_three = or disjoint i32 %middle, %byte0
  %packed = or disjoint i32 %low_three, %top_in_place
  %second = getelementptr i32, ptr addrspace(1) %own, i32 2
  store volatile i32 %packed, ptr addrspace(1) %second
  ret void
}
