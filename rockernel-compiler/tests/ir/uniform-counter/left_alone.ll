; target: sm_80

; Every iteration passes the exit in the latch, as in a `for` loop with a `break`.
define void @counted(i1 %differs, i1 %found, i1 %last) {
entry:
  br label %header

header:
  br i1 %differs, label %test, label %latch

test:
  br i1 %found, label %done, label %latch

latch:
  br i1 %last, label %done, label %header

done:
  call void @work()
  ret void
}

; A panic is no exit, so this loop has none that could be skipped.
define void @only_panics(i1 %differs, i1 %fails) {
entry:
  br label %header

header:
  br i1 %differs, label %check, label %latch

check:
  br i1 %fails, label %panic, label %latch

latch:
  br label %header

panic:
  unreachable
}

declare void @work()
