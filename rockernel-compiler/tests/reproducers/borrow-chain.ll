; A uniform `a < b || (a == b && flag)` takes its flag from lanes that do not run.
;
; `combineOrOfSetCCToUSUBOCarry` in DAGCombiner.cpp, from llvm-project#193707, makes the flag the borrow of a
; subtraction. `EmitInstrWithCustomInserter` in SIISelLowering.cpp expands `S_SUB_CO_PSEUDO` with a test of the whole
; lane mask against zero, without EXEC. The comparison of floats sets the bits of the active lanes and that of integers
; sets all, so their exclusive or has the bits of the inactive lanes. Both hold, and `a` is `b`, so the result is 9.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; input: 5 5 3f800000 2
; expect: _ _ _ _ 9

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %words = load <4 x i32>, ptr addrspace(1) %memory
  %a = extractelement <4 x i32> %words, i32 0
  %b = extractelement <4 x i32> %words, i32 1
  %x_bits = extractelement <4 x i32> %words, i32 2
  %x = bitcast i32 %x_bits to float
  %n = extractelement <4 x i32> %words, i32 3
  %is_positive = fcmp ogt float %x, 0.0
  %is_small = icmp ult i32 %n, 10
  %flag = xor i1 %is_positive, %is_small
  %less = icmp ult i32 %a, %b
  %same = icmp eq i32 %a, %b
  %tie = and i1 %same, %flag
  %before = or i1 %less, %tie
  %result = select i1 %before, i32 7, i32 9
  %result_at = getelementptr i32, ptr addrspace(1) %memory, i32 4
  store i32 %result, ptr addrspace(1) %result_at
  ret void
}
