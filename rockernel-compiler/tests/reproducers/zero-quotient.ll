; InstCombine makes zero of `0.0 / (n as f32) * 3.0`. For n = 0 it must be NaN.
;
; `SimplifyDemandedUseFPClass` takes `+0.0 / x` for `copysign(0.0, x)` if x is no NaN, though x may be zero. It is the
; same for every target. The kernel stores 1 if the product is NaN.
;
; opt: -passes=instcombine
; passes: veil-divisors, simplify, narrow-veils, uncover-arithmetic, optimize, unveil-divisors, uncover-conversions
; input: 00000000
; expect: 00000001

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %memory, i32 %lane
  %count = load i32, ptr addrspace(1) %own
  %divisor = sitofp i32 %count to float
  %quotient = fdiv float 0.0, %divisor
  %product = fmul float %quotient, 3.0
  %is_nan = fcmp uno float %product, 0.0
  %result = zext i1 %is_nan to i32
  store i32 %result, ptr addrspace(1) %own
  ret void
}
