; The store gets the address from a vector register. The mark of the lifetime keeps the slot.
define amdgpu_kernel void @fill(i16 %x) {
  %slot = alloca [70 x i16], addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %slot)
  store i16 %x, ptr addrspace(5) %slot
  ret void
}
