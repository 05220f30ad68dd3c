; target: sm_80
; kernel: first
; kernel: second

; PTX has no linker, so these share one part although they have nothing in common.
define ptx_kernel void @first() {
  ret void
}

define ptx_kernel void @second() {
  ret void
}
