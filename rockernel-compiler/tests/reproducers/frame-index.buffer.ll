; A uniform select between two stack addresses takes the wrong one, where the stack is reached by buffer instructions.
;
; `LiveSCC` in `SIRegisterInfo::eliminateFrameIndex` says whether SCC is live after the instruction, and not whether the
; instruction reads it. So an `s_lshr_b32` of the stack pointer comes between the `s_cmp` and the `s_cselect_b32`.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030
; target: gfx1030
; wrong-code: s_(lshr_b32|add_i32|addk_i32) .*\n(\s*v_.*\n)*\s*s_cselect_b32

define i32 @reproducer(i32 inreg %which) {
  %first = alloca [32 x i32], addrspace(5)
  %second = alloca [32 x i32], addrspace(5)
  %third = alloca [32 x i32], addrspace(5)
  store volatile i32 1, ptr addrspace(5) %first
  store volatile i32 2, ptr addrspace(5) %second
  store volatile i32 3, ptr addrspace(5) %third
  %is_zero = icmp eq i32 %which, 0
  %chosen = select i1 %is_zero, ptr addrspace(5) %second, ptr addrspace(5) %third
  %value = load volatile i32, ptr addrspace(5) %chosen
  ret i32 %value
}
