; On gfx8, a uniform 64-bit zero in vector registers has 31 leading zeros.
;
; `splitScalar64BitCountOp` in SIInstrInfo.cpp counts in each word, and adds 32 to one count. A word without ones
; counts as -1, so the addition must saturate. Without `v_add_u32_e64` it takes `V_ADD_CO_U32_e32`, which has no clamp
; bit.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803
; target: gfx803
; wrong-code: v_add_u32_e32 v\d+, vcc, (32, v\d+|v\d+, 32)$

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %x = load volatile i64, ptr addrspace(1) %memory, align 4
  %zeros = call i64 @llvm.ctlz.i64(i64 %x, i1 false)
  %zeros_at = getelementptr i32, ptr addrspace(1) %memory, i32 2
  store i64 %zeros, ptr addrspace(1) %zeros_at, align 4
  ret void
}
