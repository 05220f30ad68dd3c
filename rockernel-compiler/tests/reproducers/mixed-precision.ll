; A product of -0.0 becomes +0.0 when it is rounded to `f16`.
;
; The patterns for `fpround (fmul a, b)` in VOP3PInstructions.td select `v_fma_mixlo_f16` with the addend +0.0. Only
; -0.0 leaves every product as it is.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; input: 80000000 3f800000
; expect: _ _ 8000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load float, ptr addrspace(1) %own
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load float, ptr addrspace(1) %b_at
  %product = fmul float %a, %b
  %rounded = fptrunc float %product to half
  %rounded_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  store half %rounded, ptr addrspace(1) %rounded_at
  ret void
}
