; InstCombine drops both additions of zero around a maximum with `nsz`, so that the sum can be -0.0.
;
; It drops the second because the maximum's operands cannot be -0.0, and then the first because of the flag.
; It is the same for every target.
;
; opt: -O3
; passes: min-max-zero, simplify
; input: 80000000
; expect: 00000000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr float, ptr addrspace(1) %memory, i32 %lane
  %x = load float, ptr addrspace(1) %own
  %first = fadd float %x, 0.0
  %maximum = call nsz float @llvm.maximumnum.f32(float %first, float -0.5)
  %second = fadd float %maximum, 0.0
  store float %second, ptr addrspace(1) %own
  ret void
}
