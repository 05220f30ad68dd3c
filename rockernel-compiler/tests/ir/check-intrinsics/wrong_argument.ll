; kernel: nap

; LLVM's intrinsic takes an `i32`.
define void @__rockernel_entry.nap(ptr %block) {
  call void @llvm.amdgcn.s.sleep(i64 1)
  ret void
}

declare void @llvm.amdgcn.s.sleep(i64)
