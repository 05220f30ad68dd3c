; A store can overtake an earlier scalar load of the same word, which then reads the new value.
;
; Scalar and vector memory keep no order between them. SIInsertWaitcnts waits for a scalar load before a store only if
; both have the very same pointer in the IR, and not if they may alias. Only hardware shows it, where %i equals %j.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; wrong-code: s_load_b32 .*, 0x0\n(\s*(v_|s_[^w]).*\n)*\s*global_store_b32

define amdgpu_kernel void @reproducer(ptr addrspace(1) %cells, i64 %i, i64 %j, i1 %wanted) {
entry:
  %from = getelementptr i32, ptr addrspace(1) %cells, i64 %i
  %to = getelementptr i32, ptr addrspace(1) %cells, i64 %j
  %old = load i32, ptr addrspace(1) %from
  store i32 7, ptr addrspace(1) %to
  br i1 %wanted, label %use, label %exit

use:
  store i32 %old, ptr addrspace(1) %cells
  br label %exit

exit:
  ret void
}
