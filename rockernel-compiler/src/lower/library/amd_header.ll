; How a function that was not inlined finds the header on AMD: the dispatch packet has the address of the
; argument block at byte 40.

define linkonce_odr void @__rockernel_enter(ptr %block) alwaysinline nounwind {
  ret void
}

define linkonce_odr ptr @__rockernel_header() alwaysinline nounwind {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %field = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 40
  %block = load ptr addrspace(4), ptr addrspace(4) %field, align 8, !invariant.load !{}
  %header = addrspacecast ptr addrspace(4) %block to ptr
  ret ptr %header
}
