; target: sm_80

; The texts of `IntError` are saved, a line for each tag, and so is the one text of `UnitError`. No others are.

@name = private constant [8 x i8] c"IntError"
@names = private constant [11 x i8] c"LowHighZero"
@kind_vtable = private constant <{ [24 x i8], ptr }> <{ [24 x i8] zeroinitializer, ptr @"<&core::Kind as core::fmt::Debug>::fmt" }>

declare i1 @"<core::fmt::Formatter>::write_str"(ptr, ptr, i64)
declare i1 @"<core::fmt::Formatter>::debug_tuple_field1_finish"(ptr, ptr, i64, ptr, ptr)

; These three are what `derive` makes of `struct IntError(Kind)` and `enum Kind { Low, High, Zero }`.
define internal i1 @"<core::IntError as core::fmt::Debug>::fmt"(ptr %self, ptr %formatter) {
  %field = alloca ptr
  store ptr %self, ptr %field
  %failed = call i1 @"<core::fmt::Formatter>::debug_tuple_field1_finish"(ptr %formatter, ptr @name, i64 8, ptr %field, ptr @kind_vtable)
  ret i1 %failed
}

define internal i1 @"<&core::Kind as core::fmt::Debug>::fmt"(ptr %self, ptr %formatter) {
  %kind = load ptr, ptr %self
  %failed = call i1 @"<core::Kind as core::fmt::Debug>::fmt"(ptr %kind, ptr %formatter)
  ret i1 %failed
}

define internal i1 @"<core::Kind as core::fmt::Debug>::fmt"(ptr %self, ptr %formatter) {
start:
  %text = alloca [16 x i8]
  %text.len = getelementptr i8, ptr %text, i64 8
  %byte = load i8, ptr %self
  %tag = zext i8 %byte to i64
  switch i64 %tag, label %never [ i64 0, label %low
                                  i64 1, label %high
                                  i64 2, label %zero ]
never:
  unreachable
low:
  store ptr @names, ptr %text
  store i64 3, ptr %text.len
  br label %write
high:
  store ptr getelementptr (i8, ptr @names, i64 3), ptr %text
  store i64 4, ptr %text.len
  br label %write
zero:
  store ptr getelementptr (i8, ptr @names, i64 7), ptr %text
  store i64 4, ptr %text.len
  br label %write
write:
  %address = load ptr, ptr %text
  %len = load i64, ptr %text.len
  %failed = call i1 @"<core::fmt::Formatter>::write_str"(ptr %formatter, ptr %address, i64 %len)
  ret i1 %failed
}

define i1 @"<core::UnitError as core::fmt::Debug>::fmt"(ptr %self, ptr %formatter) {
  %failed = call i1 @"<core::fmt::Formatter>::write_str"(ptr %formatter, ptr @names, i64 3)
  ret i1 %failed
}

; This type is not from `core`.
define i1 @"<kernels::UnitError as core::fmt::Debug>::fmt"(ptr %self, ptr %formatter) {
  %failed = call i1 @"<core::fmt::Formatter>::write_str"(ptr %formatter, ptr @names, i64 3)
  ret i1 %failed
}

; The tag of this one is not its first byte.
define i1 @"<core::WideError as core::fmt::Debug>::fmt"(ptr %self, ptr %formatter) {
  %kind = getelementptr i8, ptr %self, i64 4
  %failed = call i1 @"<core::Kind as core::fmt::Debug>::fmt"(ptr %kind, ptr %formatter)
  ret i1 %failed
}

; This one writes a text that it holds.
define i1 @"<core::TextError as core::fmt::Debug>::fmt"(ptr %self, ptr %formatter) {
  %text = load ptr, ptr %self
  %failed = call i1 @"<core::fmt::Formatter>::write_str"(ptr %formatter, ptr %text, i64 3)
  ret i1 %failed
}

; This one never ends.
define i1 @"<core::EndlessError as core::fmt::Debug>::fmt"(ptr %self, ptr %formatter) {
  %failed = call i1 @"<core::EndlessError as core::fmt::Debug>::fmt"(ptr %self, ptr %formatter)
  ret i1 %failed
}
