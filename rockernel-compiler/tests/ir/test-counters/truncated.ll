; A number of steps that is cut to fewer bits than the counter has may end the loop sooner. The loop stays.
define void @too_narrow(i64 %distance, i64 %step) {
start:
  %quotient = udiv i64 %distance, %step
  %rest = urem i64 %distance, %step
  %has_rest = icmp ne i64 %rest, 0
  %carry = zext i1 %has_rest to i64
  %count = add i64 %quotient, %carry
  %short = trunc i64 %count to i8
  br label %header
header:
  %left = phi i8 [ %short, %start ], [ %next_left, %body ]
  %k = phi i64 [ 0, %start ], [ %next, %body ]
  %is_done = icmp eq i8 %left, 0
  br i1 %is_done, label %done, label %body
body:
  call void @work(i64 %k)
  %next = add i64 %k, %step
  %next_left = add i8 %left, -1
  br label %header
done:
  ret void
}

; The number fits in as many bits as the end has, so this loop tests its counter.
define void @wide_enough(i32 %end, i32 %stride) {
start:
  %distance = zext i32 %end to i64
  %step = zext i32 %stride to i64
  %quotient = udiv i64 %distance, %step
  %rest = urem i64 %distance, %step
  %has_rest = icmp ne i64 %rest, 0
  %carry = zext i1 %has_rest to i64
  %count = add i64 %quotient, %carry
  %short = trunc i64 %count to i32
  br label %header
header:
  %left = phi i32 [ %short, %start ], [ %next_left, %body ]
  %k = phi i32 [ 0, %start ], [ %next, %body ]
  %is_done = icmp eq i32 %left, 0
  br i1 %is_done, label %done, label %body
body:
  call void @work32(i32 %k)
  %next = add i32 %k, %stride
  %next_left = add i32 %left, -1
  br label %header
done:
  ret void
}

declare void @work(i64)
declare void @work32(i32)
