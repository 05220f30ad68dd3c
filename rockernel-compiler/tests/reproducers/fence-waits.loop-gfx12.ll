; A barrier at the top of a loop does not wait for the global store at the bottom, so other waves can miss that store.
;
; RDNA 4 has its own instruction to wait for stores. SIInsertWaitcnts deletes the release fence's soft wait on its first
; visit to %loop, before it has seen what comes along the back edge. Only hardware shows the race.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201
; target: gfx1201
; missing-code: Loop Header.*\n(.*\n)*\s*s_wait_storecnt(_dscnt)? 0x0\n(.*\n)*\s*s_barrier

define amdgpu_kernel void @reproducer(ptr addrspace(1) %cells, i32 %count) {
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %cells, i32 %item
  %runs = icmp ne i32 %count, 0
  br i1 %runs, label %loop, label %exit

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  store i32 %i, ptr addrspace(1) %own
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %count
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
