; The loop tests its counter against `end`, and no longer the steps that are left.
define void @rounded_up(i64 %first, i64 %end, i64 %step) {
start:
  %distance = call i64 @llvm.usub.sat.i64(i64 %end, i64 %first)
  %quotient = udiv i64 %distance, %step
  %rest = urem i64 %distance, %step
  %has_rest = icmp ne i64 %rest, 0
  %carry = zext i1 %has_rest to i64
  %count = add i64 %quotient, %carry
  br label %header
header:
  %left = phi i64 [ %count, %start ], [ %next_left, %body ]
  %k = phi i64 [ %first, %start ], [ %next, %body ]
  %is_done = icmp eq i64 %left, 0
  br i1 %is_done, label %done, label %body
body:
  call void @work(i64 %k)
  %next = add i64 %k, %step
  %next_left = add i64 %left, -1
  br label %header
done:
  ret void
}

; This number of steps is rounded down, so the loop stays.
define void @rounded_down(i64 %first, i64 %end, i64 %step) {
start:
  %distance = call i64 @llvm.usub.sat.i64(i64 %end, i64 %first)
  %count = udiv i64 %distance, %step
  br label %header
header:
  %left = phi i64 [ %count, %start ], [ %next_left, %body ]
  %k = phi i64 [ %first, %start ], [ %next, %body ]
  %is_done = icmp eq i64 %left, 0
  br i1 %is_done, label %done, label %body
body:
  call void @work(i64 %k)
  %next = add i64 %k, %step
  %next_left = add i64 %left, -1
  br label %header
done:
  ret void
}

; This distance may wrap, so the loop stays.
define void @wrapping(i64 %first, i64 %end, i64 %step) {
start:
  %distance = sub i64 %end, %first
  %quotient = udiv i64 %distance, %step
  %rest = urem i64 %distance, %step
  %has_rest = icmp ne i64 %rest, 0
  %carry = zext i1 %has_rest to i64
  %count = add i64 %quotient, %carry
  br label %header
header:
  %left = phi i64 [ %count, %start ], [ %next_left, %body ]
  %k = phi i64 [ %first, %start ], [ %next, %body ]
  %is_done = icmp eq i64 %left, 0
  br i1 %is_done, label %done, label %body
body:
  call void @work(i64 %k)
  %next = add i64 %k, %step
  %next_left = add i64 %left, -1
  br label %header
done:
  ret void
}

declare void @work(i64)
