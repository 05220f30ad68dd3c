; The template of "{}".
@template = private addrspace(1) constant [2 x i8] c"\C0\00"

declare i1 @"<u32 as core::fmt::Display>::fmt"(ptr, ptr)
declare void @__rockernel_leave() noreturn
declare void @no_message()
declare void @__rockernel_print(ptr, ptr, i32)

define void @__rockernel_print_text(ptr %text, i64 %len, ptr %values, i64 %count, i32 %purpose) {
  ret void
}

define void @__rockernel_print_formatted(ptr %template, ptr %arguments, i32 %purpose) {
  ret void
}

define void @__rockernel_leave_wave() noreturn {
  unreachable
}

; The message is read through the casts of address spaces. A stack slot is never null, so `none` goes.
define void @optional_message(i32 %n) {
start:
  %value.slot = alloca i32, addrspace(5)
  %arguments.slot = alloca [16 x i8], addrspace(5)
  %value = addrspacecast ptr addrspace(5) %value.slot to ptr
  %arguments = addrspacecast ptr addrspace(5) %arguments.slot to ptr
  store i32 %n, ptr %value
  store ptr %value, ptr %arguments
  %method = getelementptr i8, ptr %arguments, i64 8
  store ptr @"<u32 as core::fmt::Display>::fmt", ptr %method
  %is_none = icmp eq ptr %arguments, null
  br i1 %is_none, label %none, label %some
none:
  call void @no_message()
  ret void
some:
  call void @__rockernel_print(ptr addrspacecast (ptr addrspace(1) @template to ptr), ptr %arguments, i32 1)
  ret void
}

; The marker becomes its routine, which stays exported for the pass that raises the panic flag.
define void @stops_waiting() {
  call void @__rockernel_leave()
  unreachable
}
