; The shift's top byte reaches an `or`, so it is hidden.
define i32 @shifted(i32 %a, i32 %rest) {
  %shifted = ashr i32 %a, 8
  %top = and i32 %shifted, -16777216
  %word = or i32 %top, %rest
  ret i32 %word
}

; A division by a power of two ends in such a shift, and the addition may become an `or`.
define i32 @quotient(i32 %a, i32 %rest) {
  %quotient = sdiv i32 %a, 65536
  %moved = shl i32 %quotient, 8
  %word = add i32 %moved, %rest
  ret i32 %word
}

; Neighbouring narrow stores are merged into words, so this extension is hidden.
define void @stored(i8 %a, ptr %address) {
  %wide = sext i8 %a to i16
  store i16 %wide, ptr %address
  ret void
}

; The back end itself packs these halves, so they are hidden.
define <2 x i16> @pair(<2 x i16> %a) {
  %shifted = ashr <2 x i16> %a, splat (i16 8)
  ret <2 x i16> %shifted
}

; An extension that feeds only arithmetic is left alone.
define i32 @added(i8 %a, i32 %b) {
  %wide = sext i8 %a to i32
  %sum = add i32 %wide, %b
  ret i32 %sum
}

; A flag becomes a choice between two constants, and is left alone.
define i32 @flag(i1 %a, i32 %rest) {
  %mask = sext i1 %a to i32
  %word = or i32 %mask, %rest
  ret i32 %word
}
