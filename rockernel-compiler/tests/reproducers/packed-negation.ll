; Negating a pair of floats sets the quiet bit of a signalling NaN. `fneg` must change only the sign.
;
; The pattern for a divergent `fneg` of `v2f32` in SIInstructions.td selects `v_pk_add_f32`, which is arithmetic.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; input: 7f800001 3f800000
; expect: _ _ ff800001 bf800000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %pair = load <2 x float>, ptr addrspace(1) %own, align 4
  %negated = fneg <2 x float> %pair
  %negated_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  store <2 x float> %negated, ptr addrspace(1) %negated_at, align 4
  ret void
}
