; `min(x - floor(x), 0.99999994)` gives NaN for an infinity, where it must give the constant.
;
; AMDGPUCodeGenPrepare.cpp makes `v_fract_f32` of the minimum and the test for NaN around it. For an infinity the
; difference is NaN, which the minimum drops and the instruction does not.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; input: 7f800000
; expect: _ 3f7fffff

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %x = load float, ptr addrspace(1) %own
  %floor = call float @llvm.floor.f32(float %x)
  %difference = fsub float %x, %floor
  %below_one = call float @llvm.minnum.f32(float %difference, float 0x3FEFFFFFE0000000)
  %is_nan = fcmp uno float %x, 0.0
  %fraction = select i1 %is_nan, float %x, float %below_one
  %fraction_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  store float %fraction, ptr addrspace(1) %fraction_at
  ret void
}
