; Below a length of less than 2^31, neighbours take one comparison.
define void @small(i32 %i, i32 %bytes) {
  %len = lshr i32 %bytes, 2
  %left = add i32 %i, -1
  %left_inside = icmp ult i32 %left, %len
  call void @__rockernel_check(i1 %left_inside, i32 1, i32 0)
  %right = add i32 %i, 1
  %right_inside = icmp ult i32 %right, %len
  call void @__rockernel_check(i1 %right_inside, i32 1, i32 0)
  ret void
}

; Below any other they may lie on both sides of a wrap, so each index counts.
define void @any_length(i32 %i, i32 %len) {
  %left = add i32 %i, -1
  %left_inside = icmp ult i32 %left, %len
  call void @__rockernel_check(i1 %left_inside, i32 1, i32 0)
  %right = add i32 %i, 1
  %right_inside = icmp ult i32 %right, %len
  call void @__rockernel_check(i1 %right_inside, i32 1, i32 0)
  ret void
}

declare void @__rockernel_check(i1, i32, i32)
