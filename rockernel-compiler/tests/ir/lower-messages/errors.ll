; target: sm_80

; Line 7 and column 5 of `a.rs`.
@file = private constant [5 x i8] c"a.rs\00"
@location = private constant <{ ptr, [16 x i8] }> <{ ptr @file, [16 x i8] c"\04\00\00\00\00\00\00\00\07\00\00\00\05\00\00\00" }>
; The templates of "{:?}", of "{0:?}{0:?}" and of "{:#?}".
@once = private constant [2 x i8] c"\C0\00"
@twice = private constant [5 x i8] c"\C0\C8\00\00\00"
@pretty = private constant [6 x i8] c"\C1 \00\80\60\00"
; What `shrink-formatting` saves for an error with three variants. It goes afterwards.
@"debug_text.core::IntError" = addrspace(1) constant [14 x i8] c"Low\0AHigh\0AZero\00"

declare i1 @"<core::IntError as core::fmt::Debug>::fmt"(ptr, ptr)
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

define internal void @unwrap_failed(ptr %header, ptr %template, i8 %tag, ptr %location) noreturn {
  %error = alloca i8
  %arguments = alloca [16 x i8]
  store i8 %tag, ptr %error
  store ptr %error, ptr %arguments
  %method = getelementptr i8, ptr %arguments, i64 8
  store ptr @"<core::IntError as core::fmt::Debug>::fmt", ptr %method
  call void @__rockernel_panic(ptr %header, ptr %template, ptr %arguments, ptr %location)
  unreachable
}

; The tag is constant, so there is one text, "High".
define void @constant_tag(ptr %header, ptr %location) {
  call void @unwrap_failed(ptr %header, ptr @once, i8 1, ptr %location)
  unreachable
}

; The table gets sites for "Low" and "Zero" alone, and the tag selects the offset.
define void @two_tags(ptr %header, i1 %is_low) {
  %tag = select i1 %is_low, i8 0, i8 2
  call void @unwrap_failed(ptr %header, ptr @once, i8 %tag, ptr @location)
  unreachable
}

; The tag selects the address and the length among all three texts.
define void @any_tag(ptr %header, i8 %tag, ptr %location) {
  call void @unwrap_failed(ptr %header, ptr @once, i8 %tag, ptr %location)
  unreachable
}

; A message has room for one tag, so this one is passed as it is.
define void @shown_twice(ptr %header, i8 %tag) {
  call void @unwrap_failed(ptr %header, ptr @twice, i8 %tag, ptr @location)
  unreachable
}

; So is one with options, since the saved texts are for none.
define void @with_options(ptr %header) {
  call void @unwrap_failed(ptr %header, ptr @pretty, i8 1, ptr @location)
  unreachable
}
