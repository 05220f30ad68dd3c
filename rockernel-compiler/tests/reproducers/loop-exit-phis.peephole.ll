; After a loop, a lane that left early gets the counter of the last iteration.
;
; The counter is in a scalar register, and the loop copies it to a vector register for the phi at its exit.
; PeepholeOptimizer looks through that phi, since it has one source, and SIFoldOperands then reads the scalar register
; after the loop. Lane N leaves when the counter is N, except that lane 0 does not enter.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; llvm: 22
; target: gfx942
; work-items: 3
; expect: 7 1 2

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %result.at = getelementptr i32, ptr addrspace(1) %memory, i32 %lane
  %skips = icmp eq i32 %lane, 0
  br i1 %skips, label %other, label %loop
other:
  store volatile i32 0, ptr addrspace(1) %result.at
  br label %join
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %count, 1
  %wide = zext i32 %next to i64
  %loaded.at = getelementptr i8, ptr addrspace(1) %memory, i64 %wide
  %loaded = load volatile i8, ptr addrspace(1) %loaded.at
  %zero = zext i8 %loaded to i32
  %last = add i32 %lane, %zero
  %leaves = icmp uge i32 %next, %last
  br i1 %leaves, label %exit, label %loop
exit:
  %is.late = icmp ugt i32 %lane, 8
  br i1 %is.late, label %end, label %late
late:
  store volatile i32 1, ptr addrspace(1) %result.at
  br label %join
join:
  %result = phi i32 [ 7, %other ], [ %next, %late ]
  store i32 %result, ptr addrspace(1) %result.at
  br label %end
end:
  ret void
}
