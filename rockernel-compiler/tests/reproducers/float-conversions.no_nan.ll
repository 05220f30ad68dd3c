; InstCombine moves a conversion out of a choice between a float and zero, and changes which zero is chosen.
;
; Here the float is known to be no NaN, so that `llvm.canonicalize` does not hide it from LLVM 23. With 0 for the
; integer the result must be -0.0, and becomes 0.0.
; llvm-project#157254.
;
; opt: -passes=instcombine
; target: gfx942
; passes: cover-conversions, simplify, uncover-arithmetic, optimize, uncover-conversions
; input: 00000000 00000000 00000000 3ff00000
; expect: 00000000 80000000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [2 x double], ptr addrspace(1) %memory, i32 %lane
  %integer = load i32, ptr addrspace(1) %own
  %factor_at = getelementptr double, ptr addrspace(1) %own, i32 1
  %factor = load double, ptr addrspace(1) %factor_at
  %float = sitofp i32 %integer to float
  %x = fmul float %float, -0.25
  %wide = fpext float %x to double
  %negative = fcmp olt float %x, 0.0
  %chosen = select i1 %negative, double 0.0, double %wide
  %result = fmul double %factor, %chosen
  store double %result, ptr addrspace(1) %own
  ret void
}
