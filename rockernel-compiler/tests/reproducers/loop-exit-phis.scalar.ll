; After a loop, a lane that left early gets the value of the wave's last iteration.
;
; %count is divergent in the IR and uniform in the DAG, so the loop copies a scalar register to a vector register.
; OptimizePHIs deletes the phi at the exit, and SIFoldOperands then folds that copy into the use after the loop. Lane 0
; leaves after one iteration and lane 1 after two.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; work-items: 2
; expect: 1 3

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %memory, i32 %lane
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %half = insertelement <2 x i32> poison, i32 %lane, i32 0
  %pair = insertelement <2 x i32> %half, i32 %next, i32 1
  %both = bitcast <2 x i32> %pair to i64
  %upper = lshr i64 %both, 32
  %count = trunc i64 %upper to i32
  store volatile i32 %count, ptr addrspace(1) %own
  %done = icmp ugt i32 %next, %lane
  br i1 %done, label %exit, label %loop

exit:
  %result = add i32 %count, %lane
  store i32 %result, ptr addrspace(1) %own
  ret void
}
