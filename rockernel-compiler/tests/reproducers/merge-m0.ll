; On gfx8, an LDS access after a call runs with whatever the callee left in M0, which limits its addresses.
;
; `hoistAndMergeSGPRInits` in SIFixSGPRCopies.cpp looks only for instructions that name M0 as a result, and misses a
; call's register mask. So it deletes the second `s_mov_b32 m0, -1` as a repetition of the first.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803
; target: gfx803
; missing-code: s_swappc_b64.*\n(.*\n)*\s*s_mov_b32 m0, -1\n(.*\n)*\s*ds_write_b32

; An index into registers goes through M0.
define internal i32 @element(<16 x i32> %vector, i32 inreg %index) noinline {
  %element = extractelement <16 x i32> %vector, i32 %index
  ret i32 %element
}

define amdgpu_kernel void @reproducer(ptr addrspace(3) %cells, i32 %index) {
  %vector = load <16 x i32>, ptr addrspace(3) %cells
  %element = call i32 @element(<16 x i32> %vector, i32 inreg %index)
  store i32 %element, ptr addrspace(3) %cells
  ret void
}
