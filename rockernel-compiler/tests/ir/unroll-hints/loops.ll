; Each call is for the innermost loop around it, and the one outside any loop is for none.
define void @nested(i1 %again) {
entry:
  call void @__rockernel_unroll_loop(i32 8)
  br label %outer
outer:
  call void @__rockernel_unroll_loop(i32 1)
  br label %inner
inner:
  call void @__rockernel_unroll_loop(i32 0)
  br i1 %again, label %inner, label %latch
latch:
  br i1 %again, label %outer, label %end
end:
  ret void
}

; The first hint counts, and both latches get it.
define void @two_hints(i1 %again) {
entry:
  br label %header
header:
  call void @__rockernel_unroll_loop(i32 4)
  br i1 %again, label %header, label %rest
rest:
  call void @__rockernel_unroll_loop(i32 2)
  br i1 %again, label %header, label %end
end:
  ret void
}

declare void @__rockernel_unroll_loop(i32)
