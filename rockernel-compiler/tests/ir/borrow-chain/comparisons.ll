; The test for equality gets a copy of `a`.
define i1 @before(i32 %a, i32 %b, i1 %flag) {
  %less = icmp ult i32 %a, %b
  %same = icmp eq i32 %a, %b
  %tie = and i1 %same, %flag
  %before = or i1 %less, %tie
  ret i1 %before
}

; The back end can negate this into the form above, so it gets a copy too.
define i1 @not_before(i64 %a, i1 %flag) {
  %at_least = icmp ugt i64 %a, 4
  %differs = icmp ne i64 %a, 5
  %no_tie = select i1 %differs, i1 true, i1 %flag
  %not_before = select i1 %at_least, i1 %no_tie, i1 false
  ret i1 %not_before
}

; These compare different pairs, and stay.
define i1 @unrelated(i32 %a, i32 %b, i32 %c, i1 %flag) {
  %less = icmp ult i32 %a, %b
  %same = icmp eq i32 %a, %c
  %tie = and i1 %same, %flag
  %either = or i1 %less, %tie
  ret i1 %either
}

; The order only chooses a number, so nothing changes.
define i32 @not_combined(i32 %a, i32 %b, i1 %flag) {
  %less = icmp ult i32 %a, %b
  %same = icmp eq i32 %a, %b
  %tie = and i1 %same, %flag
  %on_tie = select i1 %tie, i32 1, i32 2
  %rank = select i1 %less, i32 0, i32 %on_tie
  ret i32 %rank
}
