; kernel: large
; passes: allocate-lds, check-lds

; One byte more than gfx1100 has is refused.
define void @__rockernel_entry.large(ptr %block) {
  %first = call ptr @__rockernel_shared(i64 65536, i64 4)
  %second = call ptr @__rockernel_shared(i64 1, i64 1)
  call void @body(ptr %first, ptr %second)
  ret void
}

declare ptr @__rockernel_shared(i64, i64)
declare void @body(ptr, ptr)
