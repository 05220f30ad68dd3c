; target: sm_80
; kernel: aligned

; NVIDIA aligns to at most 1,024 bytes, so the first gets 3,072 to spare and its address is rounded up.
define void @__rockernel_entry.aligned(ptr %block) {
  %first = call ptr @__rockernel_shared(i64 4096, i64 4096)
  %second = call ptr @__rockernel_shared(i64 -1, i64 4)
  call void @body(ptr %first, ptr %second)
  ret void
}

declare ptr @__rockernel_shared(i64, i64)
declare void @body(ptr, ptr)
