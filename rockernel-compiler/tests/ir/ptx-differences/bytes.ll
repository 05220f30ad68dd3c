; target: sm_80

; The difference of two bytes is hidden, and that of two words stays.
define i32 @differences(i8 %a, i8 %b, i32 %c) {
  %wide_a = zext i8 %a to i32
  %wide_b = zext i8 %b to i32
  %of_bytes = sub nsw i32 %wide_a, %wide_b
  %first = call i32 @llvm.abs.i32(i32 %of_bytes, i1 true)
  %of_words = sub i32 %first, %c
  %second = call i32 @llvm.abs.i32(i32 %of_words, i1 false)
  ret i32 %second
}
