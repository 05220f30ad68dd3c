; target: gfx1100

; These two are never hot.
; Each gets 64 vector registers.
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
