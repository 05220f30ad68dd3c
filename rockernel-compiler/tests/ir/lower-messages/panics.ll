; target: sm_80

; Line 7 and column 5 of `a.rs`.
@file = private constant [5 x i8] c"a.rs\00"
@location = private constant <{ ptr, [16 x i8] }> <{ ptr @file, [16 x i8] c"\04\00\00\00\00\00\00\00\07\00\00\00\05\00\00\00" }>
@plain = private constant [2 x i8] c"no"
; The template of "n={}".
@template = private constant [5 x i8] c"\02n=\C0\00"

declare i1 @"<u32 as core::fmt::Display>::fmt"(ptr, ptr)
declare i1 @"<kernels::Point as core::fmt::Display>::fmt"(ptr, ptr)
declare void @__rockernel_enter(ptr)
declare void @__rockernel_panic(ptr, ptr, ptr, ptr) noreturn
declare i32 @first_lane()

define i32 @__rockernel_panic_start() {
  %origin = call i32 @first_lane()
  ret i32 %origin
}

define i32 @__rockernel_panic_origin(ptr %header) {
  %origin = load i32, ptr %header
  ret i32 %origin
}

define void @__rockernel_panic_site(ptr %header, i32 %origin, ptr %table, i32 %offset, i64 %a, i64 %b, i64 %c, i64 %d) noreturn {
  unreachable
}

define void @__rockernel_panic_text(ptr %header, i32 %origin, ptr %location, ptr %text, i64 %len, i64 %a, i64 %b, i64 %c, i64 %d) noreturn {
  unreachable
}

define void @__rockernel_panic_formatted(ptr %header, ptr %template, ptr %arguments, ptr %location) noreturn {
  unreachable
}

; As in `core`, a function that does not return stands between the check and the marker. It is inlined.
define internal void @panic_with(ptr %header, ptr %method, i32 %n, ptr %location) noinline noreturn {
  %value = alloca i32
  %arguments = alloca [16 x i8]
  store i32 %n, ptr %value
  store ptr %value, ptr %arguments
  %second = getelementptr i8, ptr %arguments, i64 8
  store ptr %method, ptr %second
  call void @__rockernel_panic(ptr %header, ptr @template, ptr %arguments, ptr %location)
  unreachable
}

; The kernel's table gets two sites: 7 words for the message with a hole, whose value is passed, and 5 for the plain
; text, whose two panics share them. No stack slot remains.
define void @constant_places(ptr %header, i32 %n) {
start:
  call void @__rockernel_enter(ptr %header)
  switch i32 %n, label %with_value [ i32 0, label %plain
                                     i32 5, label %plain_again ]
plain:
  call void @__rockernel_panic(ptr %header, ptr @plain, ptr inttoptr (i64 5 to ptr), ptr @location)
  unreachable
plain_again:
  call void @__rockernel_panic(ptr %header, ptr @plain, ptr inttoptr (i64 5 to ptr), ptr @location)
  unreachable
with_value:
  call void @panic_with(ptr %header, ptr @"<u32 as core::fmt::Display>::fmt", i32 %n, ptr @location)
  unreachable
}

; The place is the caller's, so the text is passed. This is no kernel, so it works the origin out when it fails.
define void @unknown_place(ptr %header, i32 %n, ptr %location) {
  call void @panic_with(ptr %header, ptr @"<u32 as core::fmt::Display>::fmt", i32 %n, ptr %location)
  unreachable
}

; Only the method knows this text, so the message is passed as it is.
define void @unknown_type(ptr %header, i32 %n) {
  call void @panic_with(ptr %header, ptr @"<kernels::Point as core::fmt::Display>::fmt", i32 %n, ptr @location)
  unreachable
}
