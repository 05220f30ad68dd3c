; A word with a constant lower half gets that constant in its upper half too.
;
; With `real-true16`, the pattern for `(hi << 16) | z` in SIInstructions.td takes `hi16` of `z`. Where `z` is a
; constant, that is the constant itself.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+real-true16
; llvm: 23
; input: 1200
; expect: _ 12030045

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load i16, ptr addrspace(1) %own
  %upper = add i16 %a, 3
  %pair = insertelement <2 x i16> zeroinitializer, i16 %upper, i32 1
  %moved = bitcast <2 x i16> %pair to i32
  %word = or i32 %moved, 69
  %word_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  store i32 %word, ptr addrspace(1) %word_at
  ret void
}
