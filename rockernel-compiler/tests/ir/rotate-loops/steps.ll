; The skip moves to before the loop.
define void @skip(i64 %count, i64 %len) {
start:
  br label %header
header:
  %index = phi i64 [ 0, %start ], [ %next, %body ]
  %to_skip = phi i64 [ %count, %start ], [ 0, %body ]
  %skips = icmp ne i64 %to_skip, 0
  br i1 %skips, label %skip, label %test
skip:
  call void @use(i64 %to_skip)
  %skipped = add i64 %index, %to_skip
  br label %test
test:
  %item = phi i64 [ %index, %header ], [ %skipped, %skip ]
  %has_one = icmp ult i64 %item, %len
  br i1 %has_one, label %body, label %done
body:
  call void @use(i64 %item)
  %next = add i64 %item, 1
  br label %header
done:
  ret void
}

; With a convergent call the loop stays.
define void @together(i64 %count, i64 %len) {
start:
  br label %header
header:
  %index = phi i64 [ 0, %start ], [ %next, %body ]
  %to_skip = phi i64 [ %count, %start ], [ 0, %body ]
  %skips = icmp ne i64 %to_skip, 0
  br i1 %skips, label %skip, label %test
skip:
  call void @use(i64 %to_skip)
  %skipped = add i64 %index, %to_skip
  br label %test
test:
  %item = phi i64 [ %index, %header ], [ %skipped, %skip ]
  %has_one = icmp ult i64 %item, %len
  br i1 %has_one, label %body, label %done
body:
  call void @meet(i64 %item)
  %next = add i64 %item, 1
  br label %header
done:
  ret void
}

; The test moves behind the check, and its first turn to before the loop.
define i32 @walk(ptr %nodes, i32 %len) {
start:
  br label %test
test:
  %at = phi i32 [ 0, %start ], [ %child, %check ]
  %node = getelementptr i32, ptr %nodes, i32 %at
  %child = load i32, ptr %node
  %is_leaf = icmp eq i32 %child, 0
  br i1 %is_leaf, label %done, label %check
check:
  %in_bounds = icmp ult i32 %child, %len
  br i1 %in_bounds, label %test, label %panic
panic:
  call void @use(i64 1)
  unreachable
done:
  ret i32 %at
}

; The body's first block leads back into the step, so the loop stays.
define void @two_entries(i1 %first, i1 %again) {
start:
  br label %header
header:
  %is_first = phi i1 [ %first, %start ], [ false, %latch ]
  br i1 %is_first, label %side, label %body
side:
  %from = phi i64 [ 1, %header ], [ 2, %body ]
  call void @use(i64 %from)
  br label %body
body:
  call void @use(i64 3)
  br i1 %again, label %side, label %latch
latch:
  call void @use(i64 4)
  br label %header
}

declare void @use(i64)
declare void @meet(i64) convergent
