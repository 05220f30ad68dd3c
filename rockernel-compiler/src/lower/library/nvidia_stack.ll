; The stack's depth on NVIDIA, where it grows downwards from an address that the driver chooses. That
; address is the same for all work-items, and each of them first leaves it in shared memory.

@__rockernel_stack_start = internal addrspace(3) global i32 undef, align 4

define void @__rockernel_start_stack() alwaysinline nounwind {
  %top = call ptr @llvm.stacksave.p0()
  %start = ptrtoint ptr %top to i32
  store atomic i32 %start, ptr addrspace(3) @__rockernel_stack_start syncscope("block") monotonic, align 4
  ret void
}

define linkonce_odr i32 @__rockernel_stack_depth() alwaysinline nounwind {
  %top = call ptr @llvm.stacksave.p0()
  %end = ptrtoint ptr %top to i32
  %start = load atomic i32, ptr addrspace(3) @__rockernel_stack_start syncscope("block") monotonic, align 4
  %depth = sub i32 %start, %end
  ret i32 %depth
}
