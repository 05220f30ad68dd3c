; passes: forbid-peeling, simplify

; LLVM must leave the one call in the loop.
define void @with_operation(i32 range(i32 2, 1000) %count) {
entry:
  %last = add i32 %count, -1
  br label %header
header:
  %index = phi i32 [ 0, %entry ], [ %next, %header ]
  %is_last = icmp eq i32 %index, %last
  %value = select i1 %is_last, i32 1, i32 2
  call void @operation(i32 %value)
  %next = add nuw nsw i32 %index, 1
  %again = icmp ne i32 %next, %count
  br i1 %again, label %header, label %end
end:
  ret void
}

; The same loop without a wave operation shows what LLVM would do: it puts the last call behind the loop.
define void @without_operation(i32 range(i32 2, 1000) %count) {
entry:
  %last = add i32 %count, -1
  br label %header
header:
  %index = phi i32 [ 0, %entry ], [ %next, %header ]
  %is_last = icmp eq i32 %index, %last
  %value = select i1 %is_last, i32 1, i32 2
  call void @other(i32 %value)
  %next = add nuw nsw i32 %index, 1
  %again = icmp ne i32 %next, %count
  br i1 %again, label %header, label %end
end:
  ret void
}

define void @operation(i32 %value) convergent noinline {
  %lanes = call i64 @__rockernel_wave_active()
  call void @other(i32 %value)
  ret void
}

declare void @other(i32) convergent
declare i64 @__rockernel_wave_active() convergent
