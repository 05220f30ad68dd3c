; A name that is not mangled stands for itself, so these functions have their Rust paths for names.

declare i1 @digits(ptr, ptr)
declare i1 @__rockernel_format_number(i64, i64, i32, ptr)

; The new body notes the bits. The kind is 2: `u32` in the low four bits, and `Display`, which is 0, above them.
define internal i1 @"<u32 as core::fmt::Display>::fmt"(ptr %self, ptr %formatter) {
  %failed = call i1 @digits(ptr %self, ptr %formatter)
  ret i1 %failed
}

; A value of 16 bytes has a high half. The kind is 10 + 2 * 16.
define internal i1 @"<i128 as core::fmt::LowerHex>::fmt"(ptr %self, ptr %formatter) {
  %failed = call i1 @digits(ptr %self, ptr %formatter)
  ret i1 %failed
}

; A float's `Debug` is replaced, also in a copy that linking has numbered. The kind is 12 + 1 * 16.
define internal i1 @"<f32 as core::fmt::Debug>::fmt.7"(ptr %self, ptr %formatter) {
  %failed = call i1 @digits(ptr %self, ptr %formatter)
  ret i1 %failed
}

; An integer's `Debug` only chooses among its other methods, so it stays, and calls the new one.
define i1 @"<u32 as core::fmt::Debug>::fmt"(ptr %self, ptr %formatter) {
  %failed = call i1 @"<u32 as core::fmt::Display>::fmt"(ptr %self, ptr %formatter)
  ret i1 %failed
}

; A `bool` is no number, and stays.
define i1 @"<bool as core::fmt::Display>::fmt"(ptr %self, ptr %formatter) {
  ret i1 false
}
