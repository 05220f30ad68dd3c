; How a function that was not inlined finds the header on NVIDIA, where only a kernel can name its
; parameters: each work-item of such a kernel first leaves the address, the same for all, in shared memory.

@__rockernel_header_address = internal addrspace(3) global ptr undef, align 8

define linkonce_odr void @__rockernel_enter(ptr %block) alwaysinline nounwind {
  store atomic ptr %block, ptr addrspace(3) @__rockernel_header_address syncscope("block") monotonic, align 8
  ret void
}

define linkonce_odr ptr @__rockernel_header() alwaysinline nounwind {
  %header = load atomic ptr, ptr addrspace(3) @__rockernel_header_address syncscope("block") monotonic, align 8
  ret ptr %header
}
