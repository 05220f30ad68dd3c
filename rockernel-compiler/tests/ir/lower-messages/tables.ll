; target: sm_80

; Line 7 and column 5 of `a.rs`.
@file = private constant [5 x i8] c"a.rs\00"
@location = private constant <{ ptr, [16 x i8] }> <{ ptr @file, [16 x i8] c"\04\00\00\00\00\00\00\00\07\00\00\00\05\00\00\00" }>
@text = private constant [3 x i8] c"abc"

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

; A kernel that calls no function has a table of its own, with the site for "a".
define void @alone(ptr %header) {
  call void @__rockernel_enter(ptr %header)
  call void @__rockernel_panic(ptr %header, ptr @text, ptr inttoptr (i64 3 to ptr), ptr @location)
  unreachable
}

; This function and the kernel that calls it share another, with the sites for "ab" and "abc".
define void @function(ptr %header, i1 %fails) {
start:
  br i1 %fails, label %fail, label %done
fail:
  call void @__rockernel_panic(ptr %header, ptr @text, ptr inttoptr (i64 5 to ptr), ptr @location)
  unreachable
done:
  ret void
}

define void @caller(ptr %header, i1 %fails) {
  call void @__rockernel_enter(ptr %header)
  call void @function(ptr %header, i1 %fails)
  call void @__rockernel_panic(ptr %header, ptr @text, ptr inttoptr (i64 7 to ptr), ptr @location)
  unreachable
}
