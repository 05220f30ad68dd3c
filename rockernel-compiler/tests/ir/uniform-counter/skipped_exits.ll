; target: sm_80

; A lane can go round without passing the only exit, so the header gets another.
define i32 @exit_in_a_branch(i1 %differs, i1 %last) {
entry:
  br label %header

header:
  br i1 %differs, label %test, label %latch

test:
  br i1 %last, label %done, label %latch

latch:
  br label %header

done:
  call void @work()
  ret i32 0
}

; Every iteration passes the first exit, but that only returns, and ptxas leaves it out of the control flow.
define void @other_exit_only_returns(i1 %stop, i1 %differs, i1 %last) {
entry:
  br label %header

header:
  br i1 %stop, label %return, label %body

body:
  br i1 %differs, label %test, label %latch

test:
  br i1 %last, label %done, label %latch

latch:
  br label %header

done:
  call void @work()
  br label %return

return:
  ret void
}

; Lanes can enter this loop at either block, so one of them gets an exit that every iteration passes.
define void @two_entries(i1 %differs, i1 %last) {
entry:
  br i1 %differs, label %first, label %second

first:
  call void @work()
  br label %second

second:
  br i1 %last, label %done, label %first

done:
  ret void
}

declare void @work()
