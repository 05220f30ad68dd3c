; target: gfx942

; Unless all 64 lanes run, a kernel returns before its products. One test serves those of a block.
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, float %x, i1 %fails) {
entry:
  br i1 %fails, label %panic, label %multiply
multiply:
  %once = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %x, float %x, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %twice = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %x, float %x, <4 x float> %once, i32 0, i32 0, i32 0)
  store <4 x float> %twice, ptr addrspace(1) %out
  ret void
panic:
  unreachable
}

; A function goes on without the product, and takes the sums as they were.
define <4 x float> @callee(<4 x float> %sums, float %x, i1 %fails) {
entry:
  br i1 %fails, label %panic, label %multiply
multiply:
  %product = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %x, float %x, <4 x float> %sums, i32 0, i32 0, i32 0)
  ret <4 x float> %product
panic:
  unreachable
}

; No lane can panic here, so this stays.
define <4 x float> @no_panic(<4 x float> %sums, float %x) {
  %product = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %x, float %x, <4 x float> %sums, i32 0, i32 0, i32 0)
  ret <4 x float> %product
}
