; kernel: fixed
; kernel: sized
; kernel: also_sized

; Each gets a variable, aligned for the widest access that fits in it. The kernel has 1,030 bytes.
define void @__rockernel_entry.fixed(ptr %block) {
  %first = call ptr @__rockernel_shared(i64 1024, i64 4)
  %second = call ptr @__rockernel_shared(i64 6, i64 2)
  call void @body(ptr %first, ptr %second)
  ret void
}

; A size of -1 is left to the launch. AMD gives any alignment.
define void @__rockernel_entry.sized(ptr %block) {
  %first = call ptr @__rockernel_shared(i64 -1, i64 64)
  %second = call ptr @__rockernel_shared(i64 4096, i64 4096)
  call void @body(ptr %first, ptr %second)
  ret void
}

; The launch-sized array is the same for all kernels, and keeps the larger alignment.
define void @__rockernel_entry.also_sized(ptr %block) {
  %first = call ptr @__rockernel_shared(i64 -1, i64 4)
  %second = call ptr @__rockernel_shared(i64 0, i64 1)
  call void @body(ptr %first, ptr %second)
  ret void
}

declare ptr @__rockernel_shared(i64, i64)
declare void @body(ptr, ptr)
