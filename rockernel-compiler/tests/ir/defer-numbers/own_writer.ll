; kernel: to_string
; kernel: to_host

declare i1 @__rockernel_format_number(i64, i64, i32, ptr)
declare i1 @"<alloc::string::String as core::fmt::Write>::write_str"()
declare i1 @"<&mut rockernel_device::panic::Report as core::fmt::Write>::write_str"()
declare i1 @"<core::fmt::builders::PadAdapter as core::fmt::Write>::write_str"()
declare void @write(ptr, ptr)

; This kernel reads the text itself, so the method for `u8` must go on making digits.
define void @__rockernel_entry.to_string() {
  call void @write(ptr @"<alloc::string::String as core::fmt::Write>::write_str", ptr @"<u8 as core::fmt::Display>::fmt")
  ret void
}

; These two writers pass the text on to the host, so the method for `u16` is replaced.
define void @__rockernel_entry.to_host() {
  call void @write(ptr @"<&mut rockernel_device::panic::Report as core::fmt::Write>::write_str", ptr @"<u16 as core::fmt::Display>::fmt")
  call void @write(ptr @"<core::fmt::builders::PadAdapter as core::fmt::Write>::write_str", ptr @"<u8 as core::fmt::Display>::fmt")
  ret void
}

define internal i1 @"<u8 as core::fmt::Display>::fmt"(ptr %self, ptr %formatter) {
  ret i1 false
}

define internal i1 @"<u16 as core::fmt::Display>::fmt"(ptr %self, ptr %formatter) {
  ret i1 false
}
