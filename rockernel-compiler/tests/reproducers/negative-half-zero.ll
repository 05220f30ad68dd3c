; The pair (x, -0.0) of `f16` becomes (x, +0.0).
;
; The patterns in SIInstructions.td that build a pair by clearing its upper half match `FP_ZERO`, which is either
; zero.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; llvm: 22
; target: gfx942
; input: 3c00
; expect: _ 80003c00

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %x = load half, ptr addrspace(1) %memory
  %pair = insertelement <2 x half> <half poison, half 0xH8000>, half %x, i32 0
  %pair_at = getelementptr i32, ptr addrspace(1) %memory, i32 1
  store <2 x half> %pair, ptr addrspace(1) %pair_at
  ret void
}
