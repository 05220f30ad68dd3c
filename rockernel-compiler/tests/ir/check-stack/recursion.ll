; kernel: recursing
; kernel: flat

declare i32 @__rockernel_stack_depth()
declare void @overflow(i32)

; This stands for the routine of the device library. It is inlined and deleted.
define void @__rockernel_check_stack() {
  %depth = call i32 @__rockernel_stack_depth()
  call void @overflow(i32 %depth)
  ret void
}

; It gets the check, after its slots. It may not be inlined, and loses the promises that a panic would break.
define internal void @countdown(i32 %n) alwaysinline nofree nosync willreturn memory(none) {
  %less = sub i32 %n, 1
  %late = alloca i32, addrspace(5)
  store i32 %less, ptr addrspace(5) %late
  call void @countdown(i32 %less)
  ret void
}

; A caller of that function loses the same promises, but needs no check.
define internal void @caller() nofree nosync willreturn memory(none) {
  call void @countdown(i32 9)
  call void @leaf()
  ret void
}

; This cannot overflow, so it stays as it is.
define internal void @leaf() nofree nosync willreturn memory(none) {
  ret void
}

; AMD's stack starts at zero, so neither kernel gets any code.
define amdgpu_kernel void @recursing() {
  call void @caller()
  ret void
}

define amdgpu_kernel void @flat() {
  call void @leaf()
  ret void
}
