; This is `RangeInclusive<u32>`'s `spec_try_fold`. Its two calls of the closure become one, inside the loop.
define void @_RINvXsc_NtNtCs8uuN1nrGffB_4core4iter5rangeINtNtNtBa_3ops5range14RangeInclusivemENtB6_26RangeInclusiveIteratorImpl13spec_try_folduE(ptr %counter, i32 %end) {
entry:
  br label %header
header:
  %index = load i32, ptr %counter
  %is_before_end = icmp ult i32 %index, %end
  br i1 %is_before_end, label %body, label %last
body:
  call void @with_operation(i32 %index)
  %next = add i32 %index, 1
  store i32 %next, ptr %counter
  br label %header
last:
  call void @with_operation(i32 %end)
  ret void
}

; This is `spec_try_rfold`, with a closure that has no wave operation. It is left alone.
define void @_RINvXsc_NtNtCs8uuN1nrGffB_4core4iter5rangeINtNtNtBa_3ops5range14RangeInclusivemENtB6_26RangeInclusiveIteratorImpl14spec_try_rfolduE(ptr %counter, i32 %end) {
entry:
  br label %header
header:
  %index = load i32, ptr %counter
  %is_before_end = icmp ult i32 %index, %end
  br i1 %is_before_end, label %body, label %last
body:
  call void @without_operation(i32 %index)
  %next = add i32 %index, 1
  store i32 %next, ptr %counter
  br label %header
last:
  call void @without_operation(i32 %end)
  ret void
}

; A user who writes a call after a loop means it to run there.
define void @own_fold(ptr %counter, i32 %end) {
entry:
  br label %header
header:
  %index = load i32, ptr %counter
  %is_before_end = icmp ult i32 %index, %end
  br i1 %is_before_end, label %body, label %last
body:
  call void @with_operation(i32 %index)
  %next = add i32 %index, 1
  store i32 %next, ptr %counter
  br label %header
last:
  call void @with_operation(i32 %end)
  ret void
}

define void @with_operation(i32 %index) {
  %lanes = call i64 @__rockernel_wave_active()
  ret void
}

declare void @without_operation(i32)
declare i64 @__rockernel_wave_active()
