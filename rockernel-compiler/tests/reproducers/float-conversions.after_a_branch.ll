; InstCombine moves a conversion into the arms of a choice between a float and zero, and then out again. That changes
; which zero is chosen.
;
; With x = -0.0 the result must be -0.0, and becomes 0.0. It is the same for every target.
; llvm-project#157254.
;
; opt: -passes=instcombine<no-verify-fixpoint>,simplifycfg,instcombine
; target: gfx942
; passes: cover-conversions, thread-iterators, simplify, uncover-arithmetic, cover-comparisons, optimize, uncover-conversions
; input: 80000000
; expect: 00000000 80000000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
start:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr double, ptr addrspace(1) %memory, i32 %lane
  %x = load float, ptr addrspace(1) %own
  %not_negative = fcmp oge float %x, 0.0
  br i1 %not_negative, label %keep, label %clear
keep:
  br label %end
clear:
  br label %end
end:
  %chosen = phi float [ %x, %keep ], [ 0.0, %clear ]
  %result = fpext float %chosen to double
  store double %result, ptr addrspace(1) %own
  ret void
}
