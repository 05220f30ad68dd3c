; RDNA's products get the same test, for 32 lanes.
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, <16 x half> %x, i1 %fails) {
entry:
  br i1 %fails, label %panic, label %multiply
multiply:
  %product = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v16f16(<16 x half> %x, <16 x half> %x, <8 x float> zeroinitializer)
  store <8 x float> %product, ptr addrspace(1) %out
  ret void
panic:
  unreachable
}
