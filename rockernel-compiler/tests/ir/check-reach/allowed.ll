; kernel: fine

@__rockernel_launch_sized_lds = external addrspace(3) global [0 x i8]

; An intrinsic and the launch-sized LDS need no definition, and the slot is as large as one may be.
define amdgpu_kernel void @fine() {
  %slot = alloca [131072 x i8], addrspace(5)
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 %x, ptr addrspace(3) @__rockernel_launch_sized_lds
  ret void
}

; No kernel reaches this.
declare void @puts(ptr)
