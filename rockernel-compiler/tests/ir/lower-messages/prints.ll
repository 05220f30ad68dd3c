; target: sm_80

; The templates of "{}", of "{:?} {:?}" and of "{:1$}".
@one = private constant [2 x i8] c"\C0\00"
@two = private constant [5 x i8] c"\C0\01 \C0\00"
@width_is_argument = private constant [8 x i8] c"\D3 \00\00h\01\00\00"
@word = private constant [3 x i8] c"a\22b"
@string = private constant <{ ptr, [8 x i8] }> <{ ptr @word, [8 x i8] c"\03\00\00\00\00\00\00\00" }>

declare i1 @"<u8 as core::fmt::Display>::fmt"(ptr, ptr)
declare i1 @"<&str as core::fmt::Debug>::fmt"(ptr, ptr)
declare i1 @"<[u8; 2] as core::fmt::Debug>::fmt"(ptr, ptr)
declare void @may_write(ptr)
declare void @__rockernel_print(ptr, ptr, i32)

define void @__rockernel_print_text(ptr %text, i64 %len, ptr %values, i64 %count, i32 %purpose) {
  ret void
}

define void @__rockernel_print_formatted(ptr %template, ptr %arguments, i32 %purpose) {
  ret void
}

; The constant string becomes text, in quotes, and the array becomes two holes. Their values go in a stack slot.
define void @string_and_array(ptr %array) {
  %arguments = alloca [32 x i8]
  store ptr @string, ptr %arguments
  %first_method = getelementptr i8, ptr %arguments, i64 8
  store ptr @"<&str as core::fmt::Debug>::fmt", ptr %first_method
  %second_value = getelementptr i8, ptr %arguments, i64 16
  store ptr %array, ptr %second_value
  %second_method = getelementptr i8, ptr %arguments, i64 24
  store ptr @"<[u8; 2] as core::fmt::Debug>::fmt", ptr %second_method
  call void @__rockernel_print(ptr @two, ptr %arguments, i32 1)
  ret void
}

; The call may change the arguments, so the message is passed as it is.
define void @call_in_between(ptr %value) {
  %arguments = alloca [16 x i8]
  store ptr %value, ptr %arguments
  %method = getelementptr i8, ptr %arguments, i64 8
  store ptr @"<u8 as core::fmt::Display>::fmt", ptr %method
  call void @may_write(ptr %arguments)
  call void @__rockernel_print(ptr @one, ptr %arguments, i32 1)
  ret void
}

; So is one whose width is not constant.
define void @variable_width(ptr %value) {
  %arguments = alloca [32 x i8]
  store ptr %value, ptr %arguments
  %method = getelementptr i8, ptr %arguments, i64 8
  store ptr @"<u8 as core::fmt::Display>::fmt", ptr %method
  call void @__rockernel_print(ptr @width_is_argument, ptr %arguments, i32 1)
  ret void
}
