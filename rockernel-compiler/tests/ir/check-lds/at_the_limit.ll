; kernel: full
; passes: allocate-lds, check-lds

; A workgroup of gfx1100 has exactly these 64 KiB.
define void @__rockernel_entry.full(ptr %block) {
  %first = call ptr @__rockernel_shared(i64 32768, i64 4)
  %second = call ptr @__rockernel_shared(i64 32768, i64 4)
  call void @body(ptr %first, ptr %second)
  ret void
}

declare ptr @__rockernel_shared(i64, i64)
declare void @body(ptr, ptr)
