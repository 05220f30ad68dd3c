; Two checks share a panic. Each becomes a call with its own values, and with a copy of the panic's arithmetic.
define void @shared(i32 %i, i32 %j, i32 %len, ptr %out) {
start:
  %first_passes = icmp ult i32 %i, %len
  br i1 %first_passes, label %next, label %panic
next:
  store i32 %i, ptr %out
  %second_fails = icmp uge i32 %j, %len
  br i1 %second_fails, label %panic, label %done
panic:
  %site = phi i32 [ 1, %start ], [ 2, %next ]
  %index = phi i32 [ %i, %start ], [ %j, %next ]
  %end = add i32 %index, 1
  call void @__rockernel_panic_site(i32 %site, i32 %end)
  unreachable
done:
  ret void
}

; A branch between two panics becomes a select.
define void @two_messages(i1 %passes, i1 %is_first, i32 %i) {
start:
  br i1 %passes, label %done, label %panic
panic:
  br i1 %is_first, label %first, label %second
first:
  call void @__rockernel_panic_site(i32 1, i32 %i)
  unreachable
second:
  call void @__rockernel_panic_site(i32 2, i32 poison)
  unreachable
done:
  ret void
}

; This panic loads, which may be valid only there. The check stays a branch.
define void @loads(i1 %passes, ptr %from) {
start:
  br i1 %passes, label %done, label %panic
panic:
  %value = load i32, ptr %from
  call void @__rockernel_panic_site(i32 1, i32 %value)
  unreachable
done:
  ret void
}

define void @__rockernel_panic_site(i32 %site, i32 %value) noinline noreturn {
  call void @report(i32 %site, i32 %value)
  unreachable
}

declare void @report(i32, i32)
