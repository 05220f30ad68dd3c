; target: gfx11-generic

; A generic target needs a code object of version 6.
define amdgpu_kernel void @kernel() {
  ret void
}
