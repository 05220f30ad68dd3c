; target: sm_80

declare i64 @__rockernel_wave_active()

; The lanes are worked out within one function, so this must be inlined.
define i64 @asks() {
  %lanes = call i64 @__rockernel_wave_active()
  ret i64 %lanes
}

; So must its caller.
define i64 @asks_indirectly() {
  %lanes = call i64 @asks()
  ret i64 %lanes
}

; The user's wish stands.
define i64 @stays_a_call() noinline {
  %lanes = call i64 @asks()
  ret i64 %lanes
}

; Inlining this would not help the function that stays a call.
define i64 @above_the_call() {
  %lanes = call i64 @stays_a_call()
  ret i64 %lanes
}
