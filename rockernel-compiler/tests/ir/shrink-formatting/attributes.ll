; A name that is not mangled stands for itself, so these functions have their Rust paths for names.

declare void @work()

; Formatting code of more than 24 instructions is compiled for size, and stays a function.
define void @"core::fmt::write"() {
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  ret void
}

; These are compiled for size too, but are so small that LLVM may inline them.
define void @"<kernels::Point as core::fmt::Debug>::fmt"() {
  ret void
}

define void @"core::num::flt2dec::to_shortest_str"() {
  ret void
}

define void @"<core::num::imp::bignum::Big32x40>::mul_pow2"() {
  ret void
}

define void @"<rockernel_device::services::print::Line>::push"() {
  ret void
}

define void @__rockernel_print_text() {
  ret void
}

define void @__rockernel_format_number() {
  ret void
}

; The allocator only stays a function.
define void @"<rockernel_device::services::heap::Bitmap>::allocate"() {
  ret void
}

; The rest get nothing. These two make the message, which can be read only once they are inlined.
define void @"<core::fmt::Arguments>::new"() {
  ret void
}

define void @"<core::fmt::rt::Argument>::new_display"() {
  ret void
}

; The source asks for this to be inlined.
define void @"<kernels::Size as core::fmt::Debug>::fmt"() alwaysinline {
  ret void
}

; These only look like the ones above.
define void @"<kernels::Bitmap>::allocate"() {
  ret void
}

define void @"<kernels::Line>::push"() {
  ret void
}

define void @"core::num::from_ascii_radix"() {
  ret void
}
