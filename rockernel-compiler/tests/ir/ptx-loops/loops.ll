; target: sm_80

; This loop has no effect, so it gets one.
define void @spins(i64 %index, i64 %len) {
start:
  br label %loop
loop:
  %is.outside = icmp uge i64 %index, %len
  br i1 %is.outside, label %loop, label %exit
exit:
  ret void
}

; A store to a local variable is no effect either.
define void @writes_a_local(i1 %again) {
start:
  %array = alloca [2 x i32]
  %second = getelementptr i8, ptr %array, i64 4
  br label %loop
loop:
  store i32 1, ptr %second
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The outer loop writes memory, so only the inner one gets an effect.
define void @nested(ptr %out, i1 %again) {
start:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %again, label %inner, label %latch
latch:
  store i32 1, ptr %out
  br i1 %again, label %outer, label %exit
exit:
  ret void
}

; The driver keeps a loop with an atomic operation.
define void @counts(ptr %cell, i1 %again) {
start:
  br label %loop
loop:
  %old = atomicrmw add ptr %cell, i32 1 monotonic
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; It also keeps one whose result is used.
define i32 @has_a_result(i32 %limit) {
start:
  br label %loop
loop:
  %value = phi i32 [ 1, %start ], [ %next, %loop ]
  %next = mul i32 %value, 3
  %again = icmp ult i32 %next, %limit
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %next
}
