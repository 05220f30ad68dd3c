; A byte is counted in a word, less 24.
define i8 @byte(i8 %x) {
  %zeros = call i8 @llvm.ctlz.i8(i8 %x, i1 true)
  ret i8 %zeros
}

; Each half is counted in a word, less 16.
define <2 x i16> @pair(<2 x i16> %x) {
  %zeros = call <2 x i16> @llvm.ctlz.v2i16(<2 x i16> %x, i1 false)
  ret <2 x i16> %zeros
}

; A word gains no zeros, and is left alone.
define i32 @word(i32 %x) {
  %zeros = call i32 @llvm.ctlz.i32(i32 %x, i1 true)
  ret i32 %zeros
}

; Widening adds no trailing zeros, so this is left alone.
define i8 @trailing(i8 %x) {
  %zeros = call i8 @llvm.cttz.i8(i8 %x, i1 true)
  ret i8 %zeros
}
