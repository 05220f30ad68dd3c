; Every use of a slot gets a copy of its address, but for the marks of its lifetime.
define i32 @callee(i1 %which) {
  %first = alloca [8 x i32], addrspace(5)
  %second = alloca [8 x i32], addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %first)
  store i32 1, ptr addrspace(5) %first
  %chosen = select i1 %which, ptr addrspace(5) %first, ptr addrspace(5) %second
  %value = load i32, ptr addrspace(5) %chosen
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %first)
  ret i32 %value
}

; A kernel's slots have constant addresses, so they stay.
define amdgpu_kernel void @kernel(i1 %which) {
  %first = alloca [8 x i32], addrspace(5)
  %second = alloca [8 x i32], addrspace(5)
  %chosen = select i1 %which, ptr addrspace(5) %first, ptr addrspace(5) %second
  store i32 1, ptr addrspace(5) %chosen
  ret void
}
