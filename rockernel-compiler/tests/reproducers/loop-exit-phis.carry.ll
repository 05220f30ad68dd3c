; After a loop, a lane that left early gets no carry from an addition that the loop also makes.
;
; OptimizePHIs deletes the phi at the exit, so both additions have the same operands. MachineCSE then reuses the carry
; from inside the loop, which is a lane mask and holds only the lanes of the last iteration. Lane 0 leaves after one
; iteration and lane 1 after two, and each has a carry.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; llvm: 22
; work-items: 2
; input: ffffffff ffffffff ffffffff ffffffff
; expect: ffffffff ffffffff ffffffff ffffffff

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i64, ptr addrspace(1) %memory, i32 %lane
  %large = load i64, ptr addrspace(1) %own
  %first = sub i32 5, %lane
  %start = zext i32 %first to i64
  br label %loop

loop:
  %x = phi i64 [ %start, %entry ], [ %next, %loop ]
  %next = mul i64 %x, 5
  %inside = add i64 %next, %large
  store volatile i64 %inside, ptr addrspace(1) %own
  %done = icmp ugt i64 %next, 20
  br i1 %done, label %exit, label %loop

exit:
  %result = call i64 @llvm.uadd.sat.i64(i64 %next, i64 %large)
  store i64 %result, ptr addrspace(1) %own
  ret void
}
