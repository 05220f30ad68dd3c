; The mask's upper word is all ones, so it is hidden. A widened word has no such word.
define i64 @chosen_mask(i32 %a, i1 %choice) {
  %wide = zext i32 %a to i64
  %mask = select i1 %choice, i64 -2, i64 -16
  %result = or i64 %wide, %mask
  ret i64 %result
}

; A vector's constant is split only after instruction selection, so it is hidden. A load from global memory is not.
define <2 x i32> @vector(ptr addrspace(1) %address) {
  %pair = load <2 x i32>, ptr addrspace(1) %address
  %result = or <2 x i32> %pair, <i32 1, i32 -1>
  ret <2 x i32> %result
}

; The back end may know what was stored on the stack, so that load is hidden. A scalar constant is not.
define i64 @from_the_stack(ptr addrspace(5) %address) {
  %value = load i64, ptr addrspace(5) %address
  %result = or i64 %value, 4294967296
  ret i64 %result
}

; This is one operation on the lower word, and is left alone.
define i64 @small_constant(i64 %a) {
  %result = or i64 %a, 1
  ret i64 %result
}

; One word is never split, and is left alone.
define i32 @word(i32 %a, i32 %b) {
  %result = or i32 %a, %b
  ret i32 %result
}
