; InstCombine narrows a rounding, and moves the new conversion out of a choice between a float and zero. That changes
; which zero is chosen.
;
; With x = -0.0 the result must be -0.0, and becomes 0.0. It is the same for every target.
; llvm-project#157254.
;
; opt: -O3
; target: gfx942
; passes: cover-conversions, simplify, uncover-arithmetic, cover-comparisons, optimize, uncover-conversions
; input: 80000000
; expect: 00000000 80000000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr double, ptr addrspace(1) %memory, i32 %lane
  %x = load float, ptr addrspace(1) %own
  %narrow_floor = call float @llvm.floor.f32(float %x)
  %negative = fcmp olt float %narrow_floor, 0.0
  %wide = fpext float %x to double
  %floor = call double @llvm.floor.f64(double %wide)
  %result = select i1 %negative, double 0.0, double %floor
  store double %result, ptr addrspace(1) %own
  ret void
}
