; RDNA 3 can read a stale register in a dual-issue pair whose first sources are both even, or both odd.
;
; `checkVOPDRegConstraints` in GCNVOPDUtils.cpp asks only that they differ modulo 4, so it pairs v0 with v2. Only
; hardware shows the stale value, and only with some timings.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; wrong-code: v_dual_\w+ v\d+, v[02], .* :: v_dual_\w+ v\d+, v[02],

define <2 x float> @reproducer(float %v0, float %v1, float %v2, float %v3) {
  %left = fsub float %v0, %v1
  %right = fsub float %v2, %v3
  %half = insertelement <2 x float> poison, float %left, i32 0
  %both = insertelement <2 x float> %half, float %right, i32 1
  ret <2 x float> %both
}
