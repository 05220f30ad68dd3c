; The jump to a phi gets a block of its own, and so does the return of a value. The conditional edge stays.
define i32 @joined(i64 %wide, i1 %narrows) {
entry:
  br i1 %narrows, label %narrow, label %join
narrow:
  %low = trunc i64 %wide to i32
  br label %join
join:
  %result = phi i32 [ 1, %entry ], [ %low, %narrow ]
  ret i32 %result
}

; The loop gets its preheader first, so that the jump from there is separated too.
define void @counted(i32 %count, i1 %runs) {
entry:
  br i1 %runs, label %loop, label %exit
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %count
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; There is no phi and no result, so this stays.
define void @no_phi(ptr %cell, i1 %writes) {
entry:
  br i1 %writes, label %write, label %join
write:
  store i32 1, ptr %cell
  br label %join
join:
  ret void
}
