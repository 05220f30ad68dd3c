; A scalar that is spilled in one iteration of a loop is overwritten before the next reads it.
;
; SILowerSGPRSpills puts the IMPLICIT_DEF of a register for spill lanes where it dominates the spills, even inside
; a loop. The register that holds %carried then seems dead while %low and %high fill another, and both get the same.
; The second iteration must store what the first has made.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; expect: 1234abcd

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
entry:
  ; The address and the counter stay in vector registers, so that nothing is spilled before the loop.
  %out = call ptr addrspace(1) asm "", "=v,0"(ptr addrspace(1) %memory)
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %carried = phi i32 [ poison, %entry ], [ %made, %latch ]
  %low = call <16 x i32> asm sideeffect "", "=s"()
  %high = call <16 x i32> asm sideeffect "", "=s"()
  call void asm sideeffect "; spills %low and %high", "~{s[0:31]},~{s[32:63]},~{s[64:95]},~{s[96:103]},~{s[104:105]},~{vcc}"()
  call void asm sideeffect "", "s,s"(<16 x i32> %low, <16 x i32> %high)
  %iteration = call i32 asm sideeffect "v_readfirstlane_b32 $0, $1", "=s,v"(i32 %i)
  %is_first = icmp eq i32 %iteration, 0
  br i1 %is_first, label %first, label %later

first:
  %initial = call i32 asm sideeffect "s_mov_b32 $0, 0x1234abcd", "=s"()
  call void asm sideeffect "; spills %initial", "~{s[0:31]},~{s[32:63]},~{s[64:95]},~{s[96:103]},~{s[104:105]},~{vcc}"()
  br label %latch

later:
  %read = call i32 asm sideeffect "v_mov_b32 $0, $1", "=v,s"(i32 %carried)
  store i32 %read, ptr addrspace(1) %out
  %another = call i32 asm sideeffect "s_mov_b32 $0, 7", "=s"()
  call void asm sideeffect "; spills %another", "~{s[0:31]},~{s[32:63]},~{s[64:95]},~{s[96:103]},~{s[104:105]},~{vcc}"()
  br label %latch

latch:
  %made = phi i32 [ %initial, %first ], [ %another, %later ]
  %next = call i32 asm sideeffect "v_add_nc_u32 $0, 1, $1", "=v,v"(i32 %i)
  %count = call i32 asm sideeffect "v_readfirstlane_b32 $0, $1", "=s,v"(i32 %next)
  %done = icmp eq i32 %count, 2
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
