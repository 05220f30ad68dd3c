; A uniform addition takes a carry from lanes that do not run.
;
; `EmitInstrWithCustomInserter` in SIISelLowering.cpp expands `S_ADD_CO_PSEUDO` with a test of the whole lane mask
; against zero, without EXEC. The comparison of floats sets the bits of the active lanes and that of integers sets
; all, so their exclusive or has the bits of the inactive lanes. Both comparisons hold, so nothing must be added to 7.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; input: 3f800000 7
; expect: _ _ 7

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %x = load float, ptr addrspace(1) %memory
  %n_at = getelementptr i32, ptr addrspace(1) %memory, i32 1
  %n = load i32, ptr addrspace(1) %n_at
  %is_positive = fcmp ogt float %x, 0.0
  %is_small = icmp ult i32 %n, 10
  %differ = xor i1 %is_positive, %is_small
  %carry = zext i1 %differ to i32
  %sum = add i32 %n, %carry
  %sum_at = getelementptr i32, ptr addrspace(1) %memory, i32 2
  store i32 %sum, ptr addrspace(1) %sum_at
  ret void
}
