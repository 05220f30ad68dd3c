; The loop vectorizer makes an `llvm.masked.srem` of a guarded remainder, which the back end cannot legalise.
;
; It ends with "Do not know how to split this operator's operand!". Run `llc -mcpu=gfx1100` on the result of `opt`.
;
; opt: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -O3
; passes: optimize
; wrong-error: Do not know how to split

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
start:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [3 x i64], ptr addrspace(1) %memory, i32 %lane
  %a = load i64, ptr addrspace(1) %own
  %b_at = getelementptr i64, ptr addrspace(1) %own, i32 1
  %b = load i64, ptr addrspace(1) %b_at
  %c = trunc i64 %a to i32
  %count = call i32 @llvm.smax.i32(i32 %c, i32 64)
  %iterations = urem i32 %count, 7
  %is_empty = icmp eq i32 %iterations, 0
  %is_zero = icmp eq i64 %b, 0
  br i1 %is_empty, label %end, label %loop

loop:
  %index = phi i32 [ 0, %start ], [ %next, %latch ]
  br i1 %is_zero, label %latch, label %divide, !prof !0

divide:
  %remainder = srem i64 %a, %b
  %high = shl i64 %remainder, 32
  %field = and i64 %high, 70364449210368
  br label %latch

latch:
  %chosen = phi i64 [ 2, %loop ], [ %field, %divide ]
  %next = add nuw nsw i32 %index, 1
  %is_done = icmp samesign uge i32 %next, %iterations
  br i1 %is_done, label %end, label %loop

end:
  %result = phi i64 [ 0, %start ], [ %chosen, %latch ]
  store i64 %result, ptr addrspace(1) %memory
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 2000}
