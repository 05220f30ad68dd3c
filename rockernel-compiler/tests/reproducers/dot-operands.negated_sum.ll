; A dot product that is added to `-c` is added to `-|c|`.
;
; `SelectVOP3PMods` in AMDGPUISelDAGToDAG.cpp folds the negation of the third operand into both `neg_lo` and `neg_hi`.
; That operand is one `f32`, for which the hardware reads `neg_hi` as "absolute value". (1, 1) . (1, 1) - -1 must be
; 3.0, and is 1.0.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; llvm: 22
; passes: dot-products, dot-operands
; input: 3f803f80 3f803f80 bf800000
; expect: _ _ _ 40400000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load <2 x bfloat>, ptr addrspace(1) %own
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load <2 x bfloat>, ptr addrspace(1) %b_at
  %c_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  %c = load float, ptr addrspace(1) %c_at
  %negated = fneg float %c
  %dot = call float @llvm.amdgcn.fdot2.f32.bf16(<2 x bfloat> %a, <2 x bfloat> %b, float %negated, i1 false)
  %dot_at = getelementptr i32, ptr addrspace(1) %own, i32 3
  store float %dot, ptr addrspace(1) %dot_at
  ret void
}
