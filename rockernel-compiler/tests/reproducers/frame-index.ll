; A uniform select between two stack addresses takes the wrong one, in a function that is no kernel.
;
; `SIRegisterInfo::eliminateFrameIndex` asks whether SCC is live after the instruction, and not whether the instruction
; reads it. So it puts an `s_add_i32` of the stack pointer between the `s_cmp` and the `s_cselect_b32`.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; llvm: 22
; target: gfx942
; input: 0
; expect: 2

define internal i32 @choose(i32 inreg %which) noinline {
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

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %which = load i32, ptr addrspace(1) %memory
  %value = call i32 @choose(i32 inreg %which)
  store i32 %value, ptr addrspace(1) %memory
  ret void
}
