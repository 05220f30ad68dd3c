; target: sm_80
; kernel: recursing
; kernel: flat

@table = constant [2 x ptr] [ptr @calls_its_own_type, ptr @calls_another_type]

declare i32 @__rockernel_stack_depth()
declare void @overflow(i32)

; This stands for the routine of the device library. It is inlined and deleted.
define void @__rockernel_check_stack() {
  %depth = call i32 @__rockernel_stack_depth()
  call void @overflow(i32 %depth)
  ret void
}

; The pointer may be to this very function, so it gets the check.
define internal void @calls_its_own_type(ptr %callee) {
  call void %callee(ptr %callee)
  ret void
}

; No function has the type of this call, so there is no cycle and no check.
define internal void @calls_another_type(ptr %callee, i32 %n) {
  call void %callee(i32 %n)
  ret void
}

; This kernel first notes where its stack starts.
define ptx_kernel void @recursing(ptr %callee) {
  call void %callee(ptr %callee)
  ret void
}

; This one reaches no check, and stays as it is.
define ptx_kernel void @flat(ptr %callee) {
  call void @calls_another_type(ptr %callee, i32 1)
  ret void
}
