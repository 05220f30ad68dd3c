; Both halves are cut from wider integers, so the word is made by shifts.
define i32 @cut(i32 %a, i32 %b) {
  %low = trunc i32 %a to i16
  %high = trunc i32 %b to i16
  %one = insertelement <2 x i16> poison, i16 %high, i32 1
  %both = insertelement <2 x i16> %one, i16 %low, i32 0
  %word = bitcast <2 x i16> %both to i32
  ret i32 %word
}

; One half comes from another vector, so this stays.
define i32 @partly(<2 x i16> %old, i32 %a) {
  %low = trunc i32 %a to i16
  %both = insertelement <2 x i16> %old, i16 %low, i32 0
  %word = bitcast <2 x i16> %both to i32
  ret i32 %word
}
