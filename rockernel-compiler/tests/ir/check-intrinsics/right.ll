; kernel: nap

; The declaration is LLVM's, and the argument a constant, so nothing is refused.
define void @__rockernel_entry.nap(ptr %block) {
  call void @llvm.amdgcn.s.sleep(i32 1)
  ret void
}

declare void @llvm.amdgcn.s.sleep(i32)
