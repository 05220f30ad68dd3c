; The upper word of the product is a sum, so it is hidden from an addition whose carry out is used.
define { i64, i1 } @checked(i64 %a, i64 %b, i64 %c) {
  %product = mul i64 %a, %b
  %both = call { i64, i1 } @llvm.uadd.with.overflow.i64(i64 %product, i64 %c)
  ret { i64, i1 } %both
}

; The back end makes that intrinsic of this comparison.
define i1 @compared(i64 %a, i64 %b, i64 %c) {
  %product = mul i64 %a, %b
  %sum = add i64 %product, %c
  %wraps = icmp ult i64 %sum, %c
  ret i1 %wraps
}

; And of a step beside a test for zero.
define i1 @stepped(i64 %a, i64 %b) {
  %product = mul i64 %a, %b
  %next = add i64 %product, 1
  %wraps = icmp eq i64 %next, 0
  ret i1 %wraps
}

; In 128 bits, the second word's carry goes into the third.
define i128 @wide(i128 %a, i128 %b, i128 %c) {
  %product = mul i128 %a, %b
  %sum = add i128 %c, %product
  ret i128 %sum
}

; Nothing uses this carry out, so nothing is hidden.
define i64 @wrapping(i64 %a, i64 %b, i64 %c) {
  %product = mul i64 %a, %b
  %sum = add i64 %product, %c
  ret i64 %sum
}

; One word has no carry in, so nothing is hidden.
define i32 @one_word(i32 %a, i32 %b, i32 %c) {
  %inner = add i32 %a, %b
  %sum = call i32 @llvm.uadd.sat.i32(i32 %inner, i32 %c)
  ret i32 %sum
}
