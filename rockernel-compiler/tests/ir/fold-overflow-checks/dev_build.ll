; The sum is below 84, so its check goes.
define void @fill(ptr %out) {
start:
  br label %loop
loop:
  %k = phi i64 [ 0, %start ], [ %next, %fits ]
  %pair = call { i64, i1 } @llvm.uadd.with.overflow.i64(i64 %k, i64 68)
  %index = extractvalue { i64, i1 } %pair, 0
  %overflows = extractvalue { i64, i1 } %pair, 1
  br i1 %overflows, label %panic, label %fits
fits:
  %place = getelementptr i8, ptr %out, i64 %index
  store i8 1, ptr %place
  %next = add nuw i64 %k, 1
  %goes_on = icmp ult i64 %next, 16
  br i1 %goes_on, label %loop, label %done
panic:
  call void @_RNvNtNtCs7lObJ3vcxTj_4core9panicking11panic_const24panic_const_add_overflow()
  unreachable
done:
  ret void
}

declare void @_RNvNtNtCs7lObJ3vcxTj_4core9panicking11panic_const24panic_const_add_overflow() noreturn
