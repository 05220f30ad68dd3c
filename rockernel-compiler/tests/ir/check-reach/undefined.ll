; kernel: greet

define amdgpu_kernel void @greet() {
  call void @_RNvCs1_7kernels5hello()
  ret void
}

; Nothing defines `puts`. The error names both callers, innermost first.
define void @_RNvCs1_7kernels5hello() {
  call void @puts(ptr null)
  ret void
}

declare void @puts(ptr)
