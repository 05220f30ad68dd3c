; The kernel promises to read no hidden argument of HIP, and the code object is of version 5.
define amdgpu_kernel void @kernel() {
  call void @helper()
  ret void
}

; A function gets the same promises, and a declaration none.
define void @helper() {
  ret void
}

declare void @elsewhere()
