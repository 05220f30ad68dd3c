; target: gfx942

; These two are never hot.
; This arch has one file for both kinds of vector registers, and LLVM doubles the number. So it is 32, with no accumulators.
define internal void @formats() minsize {
  ret void
}

define internal void @reports() cold {
  ret void
}

; An ordinary function has no limit.
define internal void @computes() {
  ret void
}

; Nor has a kernel, even one that is cold because it always panics.
define amdgpu_kernel void @kernel() cold {
  call void @formats()
  call void @reports()
  call void @computes()
  ret void
}
