; target: gfx942
; kernel: limited waves=4
; kernel: greedy waves=20
; kernel: free

; Both entries get the limit.
define amdgpu_kernel void @limited() {
  ret void
}

define amdgpu_kernel void @"limited$fast"() {
  ret void
}

; A SIMD of this arch holds eight waves.
define amdgpu_kernel void @greedy() {
  ret void
}

define amdgpu_kernel void @free() {
  ret void
}
