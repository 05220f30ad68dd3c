; The pair (-0.0, x) of `f16` becomes (+0.0, x), where x is the upper half of a word.
;
; The pattern in SIInstructions.td that builds a pair by clearing its lower half matches `fpimmzero`, which is either
; zero.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; input: 3c004000 3c003c00
; expect: 3c008000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [2 x i32], ptr addrspace(1) %memory, i32 %lane
  %word = load i32, ptr addrspace(1) %own
  %factors_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %factors = load <2 x half>, ptr addrspace(1) %factors_at
  %shifted = lshr i32 %word, 16
  %upper = trunc i32 %shifted to i16
  %x = bitcast i16 %upper to half
  %pair = insertelement <2 x half> <half 0xH8000, half poison>, half %x, i32 1
  %products = fmul <2 x half> %pair, %factors
  store <2 x half> %products, ptr addrspace(1) %own
  ret void
}
