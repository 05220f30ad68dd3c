; InstCombine drops the addition from `(x + 0.0).max(-0.5) * y`, so that x = -0.0 and y = 1.0 give -0.0.
;
; `SimplifyDemandedUseFPClass` gives the maximum `nsz`, since two zeros never meet in it. `canIgnoreSignBitOfZero` takes
; that flag to cover the operands too. It is the same for every target.
;
; opt: -O3
; passes: cover-extremes, simplify, uncover-arithmetic, cover-sums, optimize, uncover-conversions, inferred-nsz
; input: 80000000 3f800000
; expect: 00000000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [2 x float], ptr addrspace(1) %memory, i32 %lane
  %x = load float, ptr addrspace(1) %own
  %y_at = getelementptr float, ptr addrspace(1) %own, i32 1
  %y = load float, ptr addrspace(1) %y_at
  %sum = fadd float %x, 0.0
  %maximum = call float @llvm.maximumnum.f32(float %sum, float -0.5)
  %product = fmul float %maximum, %y
  store float %product, ptr addrspace(1) %own
  ret void
}
