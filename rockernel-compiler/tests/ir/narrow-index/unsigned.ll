; The constant of a sum that cannot wrap is added after the extension. A disjoint `or` is such a sum.
define ptr @exact_sums(ptr %table, i16 %i) {
  %odd = or disjoint i16 %i, 1
  %far = add nuw i16 %odd, 16384
  %index = zext i16 %far to i64
  %element = getelementptr [4 x i8], ptr %table, i64 %index
  ret ptr %element
}

; In 32 bits only a large constant moves.
define void @words(ptr %table, i32 %i) {
  %near = add nuw i32 %i, 65535
  %near_index = zext i32 %near to i64
  %near_element = getelementptr [4 x i8], ptr %table, i64 %near_index
  %far = add nuw i32 %i, 65536
  %far_index = zext i32 %far to i64
  %far_element = getelementptr [4 x i8], ptr %table, i64 %far_index
  ret void
}

; A constant that may wrap cannot move, so the extension is frozen.
define void @may_wrap(ptr %table, i8 %i) {
  %lower = add i8 %i, -64
  %lower_index = zext i8 %lower to i64
  %lower_element = getelementptr [4 x i8], ptr %table, i64 %lower_index
  %mirrored = sub i8 200, %i
  %mirrored_index = zext i8 %mirrored to i64
  %mirrored_element = getelementptr [4 x i8], ptr %table, i64 %mirrored_index
  ret void
}

; Below a constant that moves, one that may wrap is still frozen.
define ptr @both_kinds(ptr %table, i8 %i) {
  %lower = add i8 %i, -64
  %next = add nuw i8 %lower, 1
  %index = zext i8 %next to i64
  %element = getelementptr [4 x i8], ptr %table, i64 %index
  ret ptr %element
}

; These stay: an index with no constant, and a word that is a short way below another.
define void @left_alone(ptr %table, i8 %byte, i32 %word) {
  %byte_index = zext i8 %byte to i64
  %byte_element = getelementptr [4 x i8], ptr %table, i64 %byte_index
  %previous = add i32 %word, -1
  %previous_index = zext i32 %previous to i64
  %previous_element = getelementptr [4 x i8], ptr %table, i64 %previous_index
  ret void
}
