; A barrier at the top of a loop does not wait for the LDS store at the bottom, so other waves can miss that store.
;
; SIInsertWaitcnts deletes the release fence's soft wait on its first visit to %loop, when nothing is in flight. The
; second visit brings the store along the back edge, but finds no wait left to keep. Only hardware shows the race.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; missing-code: Loop Header.*\n(.*\n)*\s*s_waitcnt.* lgkmcnt\(0\)\n(.*\n)*\s*s_barrier

define amdgpu_kernel void @reproducer(ptr addrspace(3) %cells, i32 %count) {
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) %cells, i32 %item
  %runs = icmp ne i32 %count, 0
  br i1 %runs, label %loop, label %exit

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  store i32 %i, ptr addrspace(3) %own
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %count
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
