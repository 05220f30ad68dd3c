; target: sm_80

; A fence for one thread becomes empty assembly, which no access may cross.
define void @for_the_compiler(ptr %cell) {
  store i32 1, ptr %cell
  fence syncscope("singlethread") seq_cst
  store i32 2, ptr %cell
  ret void
}

; Fences that other threads can observe stay.
define void @for_other_threads() {
  fence syncscope("block") release
  fence seq_cst
  ret void
}
