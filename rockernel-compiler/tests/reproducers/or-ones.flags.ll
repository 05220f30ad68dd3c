; A loop goes on although one of the two flags that end it is true.
;
; `tryConstantFoldOp` in SIFoldOperands.cpp folds `s_or_b32 -1, x` to a move, and removes the constant in place of `x`.
; The flag becomes a constant in its own block, since instruction selection knows that a lane's number is below 64.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; input: 5
; expect: _ 1

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
entry:
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %last = load i32, ptr addrspace(1) %own
  %high = and i32 %lane, -64
  %is_done = icmp eq i32 %high, 0
  br label %loop

loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %count, 1
  %count_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  store volatile i32 %next, ptr addrspace(1) %count_at
  %is_last = icmp uge i32 %count, %last
  %stops = select i1 %is_done, i1 true, i1 %is_last
  br i1 %stops, label %end, label %loop

end:
  ret void
}
