; A signed extension is frozen, also where arithmetic lies between it and the address.
define ptr @in_an_address(ptr %table, i8 %i) {
  %wrapped = add i8 %i, 100
  %offset = sext i8 %wrapped to i64
  %index = add i64 %offset, 128
  %element = getelementptr [4 x i8], ptr %table, i64 %index
  ret ptr %element
}

; No address is computed from this one.
define i64 @only_a_number(i8 %i) {
  %wrapped = add i8 %i, 100
  %wide = sext i8 %wrapped to i64
  ret i64 %wide
}
