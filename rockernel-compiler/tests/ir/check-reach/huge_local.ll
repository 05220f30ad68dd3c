; kernel: deep

define amdgpu_kernel void @deep() {
  call void @helper()
  ret void
}

; This is one byte more than a whole stack.
define void @helper() {
  %slot = alloca [131073 x i8], addrspace(5)
  ret void
}
