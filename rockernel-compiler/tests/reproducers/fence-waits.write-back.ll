; A release fence does not wait for its write-back of the L2 cache, so the flag can reach memory before the data.
;
; SIInsertWaitcnts does not count `buffer_wbl2` in vmcnt. The wait for %factor has emptied that counter, so the soft
; wait after the write-back is deleted. Only hardware shows the race.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; llvm: 22
; target: gfx942
; missing-code: buffer_wbl2.*\n(.*\n)*\s*s_waitcnt vmcnt\(0\).*\n(.*\n)*\s*global_store

define amdgpu_kernel void @reproducer(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  store i32 7, ptr addrspace(1) %data
  %factor = load atomic i32, ptr addrspace(1) %flag syncscope("agent") monotonic, align 4
  call void asm sideeffect "", "v"(i32 %factor)
  fence syncscope("agent") release
  store atomic i32 1, ptr addrspace(1) %flag syncscope("agent") monotonic, align 4
  ret void
}
