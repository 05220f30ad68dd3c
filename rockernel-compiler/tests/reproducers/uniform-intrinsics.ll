; A vote after a loop is dropped, if its operand comes from a vote inside the loop.
;
; AMDGPUUniformIntrinsicCombine replaces %none with a `not` of its own, which it records as uniform wherever it is used.
; But lanes leave the loop in different iterations: lane 0 with %none true, and lane 1 with it false. So %any is true in
; both, and not each lane's own %none.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; work-items: 2
; expect: 1 1

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %is_odd = trunc i32 %i to i1
  %inside = call i32 @llvm.amdgcn.ballot.i32(i1 %is_odd)
  %none = icmp eq i32 %inside, 0
  %next = add i32 %i, 1
  %done = icmp ugt i32 %next, %lane
  br i1 %done, label %exit, label %loop

exit:
  %after = call i32 @llvm.amdgcn.ballot.i32(i1 %none)
  %any = icmp ne i32 %after, 0
  %result = zext i1 %any to i32
  %own = getelementptr i32, ptr addrspace(1) %memory, i32 %lane
  store i32 %result, ptr addrspace(1) %own
  ret void
}
