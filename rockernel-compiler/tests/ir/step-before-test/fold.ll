; The count moves before the test.
define void @fold(i64 %len, i64 %room) {
start:
  br label %check
check:
  %k = phi i64 [ 0, %start ], [ %next, %latch ]
  %in_bounds = icmp ult i64 %k, %room
  br i1 %in_bounds, label %body, label %panic
body:
  %is_last = icmp eq i64 %k, %len
  br i1 %is_last, label %done, label %latch
latch:
  %next = add i64 %k, 1
  br label %check
panic:
  unreachable
done:
  ret void
}

; This loop tests at its start, and so is left for LLVM to rotate.
define void @while(i64 %len, i1 %breaks) {
start:
  br label %test
test:
  %k = phi i64 [ 0, %start ], [ %next, %latch ]
  %goes_on = icmp ult i64 %k, %len
  br i1 %goes_on, label %body, label %done
body:
  br i1 %breaks, label %done, label %latch
latch:
  %next = add i64 %k, 1
  br label %test
done:
  ret void
}
