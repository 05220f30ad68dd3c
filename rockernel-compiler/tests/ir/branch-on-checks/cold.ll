; target: sm_80

; The check becomes a branch. What only its report needs moves behind that, and the sum that is returned stays.
define i32 @check(i1 %passes, i1 %is_first, i32 %i) {
  %site = select i1 %is_first, i32 1, i32 2
  %next = add i32 %i, 1
  call void @__rockernel_check(i1 %passes, i32 %site, i32 %next)
  ret i32 %next
}

define void @__rockernel_panic_site(i32 %site, i32 %value) noinline noreturn {
  call void @report(i32 %site, i32 %value)
  unreachable
}

declare void @report(i32, i32)
declare void @__rockernel_check(i1, i32, i32)
