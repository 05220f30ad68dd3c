; All lanes of a wave load from the first lane's address, though their addresses differ.
;
; `isAlwaysUniform` in AMDGPUTargetTransformInfo.cpp takes `workitem.id.x & mask` for uniform if the mask's low bits
; are zero and the workgroup's size is declared. It does not ask whether the mask is uniform. Work-item 63 must load
; word 1, and work-item 62 word 0. They store in reverse order, from word 2.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; work-items: 64
; input: aaaa bbbb
; expect: _ _ bbbb aaaa

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory)
    "amdgpu-flat-work-group-size"="64,64" !reqd_work_group_size !0 {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %mask = shl i32 %item, 5
  %masked = and i32 %item, %mask
  %offset = lshr exact i32 %masked, 3
  %source = getelementptr i8, ptr addrspace(1) %memory, i32 %offset
  %value = load i32, ptr addrspace(1) %source
  %place = sub i32 65, %item
  %destination = getelementptr i32, ptr addrspace(1) %memory, i32 %place
  store i32 %value, ptr addrspace(1) %destination
  ret void
}

!0 = !{i32 64, i32 1, i32 1}
