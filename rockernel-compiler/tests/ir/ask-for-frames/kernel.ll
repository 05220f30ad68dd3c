; The symbol of an exported function has no prefix on LLVM 22, and `.L` on LLVM 23.
define amdgpu_kernel void @kernel() {
  ret void
}
