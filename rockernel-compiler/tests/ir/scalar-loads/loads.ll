@weights = addrspace(1) externally_initialized global [4 x i32] zeroinitializer
@counter = addrspace(1) externally_initialized global i32 0

; Only the host sets @weights, so its loads are marked as unchanging. The kernel needs no clobber.
define amdgpu_kernel void @unchanging(ptr addrspace(1) %slice, i64 %i) {
  %own = getelementptr i32, ptr addrspace(1) @weights, i64 %i
  %weight = load i32, ptr addrspace(1) %own
  %second = load i32, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @weights, i64 4)
  %element = load i32, ptr addrspace(1) %slice, !invariant.load !0
  ret void
}

; A kernel writes @counter. So this one starts with a clobber, and the load loses the optimiser's mark.
define amdgpu_kernel void @changing() {
  %count = load i32, ptr addrspace(1) @counter, !amdgpu.noclobber !0
  store i32 0, ptr addrspace(1) @counter
  ret void
}

; The back end makes loads of a copy, so that needs a clobber too.
define amdgpu_kernel void @copying(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 16, i1 false)
  ret void
}

; None of these loads can be scalar, so this stays.
define amdgpu_kernel void @never_scalar(ptr addrspace(1) %cell, ptr addrspace(3) %shared) {
  %atomic = load atomic i32, ptr addrspace(1) %cell monotonic, align 4
  %volatile = load volatile i32, ptr addrspace(1) %cell
  %lds = load i32, ptr addrspace(3) %shared
  ret void
}

; Outside a kernel LLVM assumes nothing of earlier stores, so this stays.
define i32 @callee(ptr addrspace(1) %cell) {
  %value = load i32, ptr addrspace(1) %cell
  ret i32 %value
}

!0 = !{}
