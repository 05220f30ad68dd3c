; kernel: both

; A launch sizes only one array, so this is refused.
define void @__rockernel_entry.both(ptr %block) {
  %first = call ptr @__rockernel_shared(i64 -1, i64 4)
  %second = call ptr @__rockernel_shared(i64 -1, i64 4)
  call void @body(ptr %first, ptr %second)
  ret void
}

declare ptr @__rockernel_shared(i64, i64)
declare void @body(ptr, ptr)
