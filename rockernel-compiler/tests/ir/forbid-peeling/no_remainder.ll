; target: gfx942
; passes: forbid-peeling, optimize

; Each lane has its own length, so its own trip count in the second loop. That loop must keep its one ballot: in a
; remainder, lanes of different iterations would vote together.
define i64 @as_often_as_counted(ptr inreg %text) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %count
count:
  %length = phi i32 [ 0, %entry ], [ %longer, %count ]
  %longer = add nuw nsw i32 %length, 1
  %offset = add i32 %lane, %length
  %place = getelementptr i8, ptr %text, i32 %offset
  %byte = load i8, ptr %place
  %is_end = icmp eq i8 %byte, 0
  br i1 %is_end, label %vote, label %count
vote:
  %index = phi i32 [ 0, %count ], [ %next, %vote ]
  %sum = phi i64 [ 0, %count ], [ %total, %vote ]
  %agrees = icmp ne i32 %index, %lane
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %agrees)
  %total = add i64 %sum, %votes
  %next = add nuw nsw i32 %index, 1
  %is_done = icmp eq i32 %next, %longer
  br i1 %is_done, label %end, label %vote
end:
  ret i64 %total
}
