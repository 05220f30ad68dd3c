; target: sm_80
; kernel: aligned

; A launch-sized array has no room to spare for rounding up, so this is refused.
define void @__rockernel_entry.aligned(ptr %block) {
  %first = call ptr @__rockernel_shared(i64 16, i64 4)
  %second = call ptr @__rockernel_shared(i64 -1, i64 2048)
  call void @body(ptr %first, ptr %second)
  ret void
}

declare ptr @__rockernel_shared(i64, i64)
declare void @body(ptr, ptr)
