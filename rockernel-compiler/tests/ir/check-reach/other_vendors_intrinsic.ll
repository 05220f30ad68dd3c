; kernel: sleepy

declare void @__rockernel_foreign.llvm.nvvm.nanosleep()

; The stub for NVIDIA's intrinsic has survived optimisation, so the kernel may really call it.
define amdgpu_kernel void @sleepy() {
  call void @__rockernel_foreign.llvm.nvvm.nanosleep()
  unreachable
}
