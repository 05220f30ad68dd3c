; A load after an acquire fence is scalar, and can miss what another workgroup has released.
;
; `isReallyAClobber` in AMDGPUMemoryUtils.cpp passes over fences, and over atomics on other memory. So the load counts as
; one of unchanged memory, though the fence does not clear the scalar cache. Only hardware shows the stale value.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; missing-code: buffer_inv.*\n(.*\n)*\s*global_load_dword

@ticket = addrspace(1) global i32 0
@data = addrspace(1) global i32 0

define amdgpu_kernel void @reproducer(ptr addrspace(1) %out) {
entry:
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %is_writer = icmp eq i32 %group, 0
  br i1 %is_writer, label %write, label %wait

write:
  store i32 7, ptr addrspace(1) @data
  atomicrmw or ptr addrspace(1) @ticket, i32 1 syncscope("agent") release
  ret void

wait:
  %seen = atomicrmw or ptr addrspace(1) @ticket, i32 2 syncscope("agent") monotonic
  %is_ready = trunc i32 %seen to i1
  br i1 %is_ready, label %read, label %wait

read:
  fence syncscope("agent") acquire
  %value = load i32, ptr addrspace(1) @data
  store i32 %value, ptr addrspace(1) %out
  ret void
}
