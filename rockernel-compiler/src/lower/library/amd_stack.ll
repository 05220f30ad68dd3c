; The stack's depth on AMD, where it grows upwards from scratch address 0.

define void @__rockernel_start_stack() alwaysinline nounwind {
  ret void
}

; The address of a slot, and not llvm.stacksave, which divides by the wave size even on the archs whose stack
; pointer is not multiplied by it.
define linkonce_odr i32 @__rockernel_stack_depth() alwaysinline nounwind {
  %slot = alloca i8, addrspace(5)
  %depth = ptrtoint ptr addrspace(5) %slot to i32
  ret i32 %depth
}
