; kernel: alone
; kernel: also_alone
; kernel: counts
; kernel: indirect
; kernel: large_table

@counter = addrspace(1) global i32 0
@small = private unnamed_addr addrspace(1) constant i32 7
@large = private unnamed_addr addrspace(1) constant [4097 x i8] zeroinitializer

; Each of these two gets a part, with its own copy of the helper and of the constant.
define amdgpu_kernel void @alone() {
  %value = call i32 @helper()
  ret void
}

define amdgpu_kernel void @also_alone() {
  %value = call i32 @helper()
  ret void
}

define internal i32 @helper() {
  %value = load i32, ptr addrspace(1) @small
  ret i32 %value
}

; A static must exist once, so this stays in the first part.
define amdgpu_kernel void @counts() {
  store i32 1, ptr addrspace(1) @counter
  ret void
}

; So does a kernel that calls through a pointer.
define amdgpu_kernel void @indirect(ptr %callback) {
  call void %callback()
  ret void
}

; So does one whose constant is too large to copy.
define amdgpu_kernel void @large_table() {
  %byte = load i8, ptr addrspace(1) @large
  ret void
}
