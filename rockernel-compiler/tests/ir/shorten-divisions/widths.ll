; The wave divides in 32 bits if no lane has a high half. A negative number has one.
define i64 @signed_rest(i64 %a, i64 %b) {
  %rest = srem i64 %a, %b
  ret i64 %rest
}

; A division by a constant stays, and so does one of 32 bits.
define i32 @others(i64 %a, i32 %b) {
  %tenth = udiv i64 %a, 10
  %low = trunc i64 %tenth to i32
  %quotient = udiv i32 %low, %b
  ret i32 %quotient
}
