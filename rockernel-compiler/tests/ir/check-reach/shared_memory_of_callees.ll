; target: sm_80
; kernel: full

@tile = internal addrspace(3) global [49152 x i8] undef, align 16
@word = internal addrspace(3) global i32 undef, align 4

; The tile alone would fit.
define ptx_kernel void @full() {
  store i8 0, ptr addrspace(3) @tile
  call void @helper()
  ret void
}

; These four bytes are too many.
define void @helper() {
  store i32 0, ptr addrspace(3) @word
  ret void
}
