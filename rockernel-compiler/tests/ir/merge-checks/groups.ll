; One check tests the greater index, and reports what the first to fail would have.
define i32 @two_loads(ptr %data, i32 %i, i32 %j, i32 %len) {
  %i_inside = icmp ult i32 %i, %len
  call void @__rockernel_check(i1 %i_inside, i32 1, i32 %i)
  %a.at = getelementptr i32, ptr %data, i32 %i
  %a = load i32, ptr %a.at
  %j_inside = icmp ult i32 %j, %len
  call void @__rockernel_check(i1 %j_inside, i32 2, i32 %j)
  ret i32 %a
}

; The second check needs what is loaded after the first, and a store comes before the third. All three stay.
define void @apart(ptr %data, i1 %first_passes, i1 %third_passes, i32 %len) {
  call void @__rockernel_check(i1 %first_passes, i32 1, i32 0)
  %j = load i32, ptr %data
  %j_inside = icmp ult i32 %j, %len
  call void @__rockernel_check(i1 %j_inside, i32 2, i32 %j)
  store i32 0, ptr %data
  call void @__rockernel_check(i1 %third_passes, i32 3, i32 0)
  ret void
}

declare void @__rockernel_check(i1, i32, i32)
