; gfx950 is reported to leave out half of a `v_pk_fma_f32` whose `op_sel` takes the upper word of the second operand
; for the lower result: ROCm/rocMLIR#2459.
;
; `SelectVOP3PMods` in AMDGPUISelDAGToDAG.cpp folds the shuffle into that form, and GCNHazardRecognizer.cpp has no
; rule for it. Only hardware shows the wrong value.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950
; target: gfx950
; wrong-code: v_pk_fma_f32 .*op_sel:\[0,1,0\]

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load <2 x float>, ptr addrspace(1) %own, align 4
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  %b = load volatile <2 x float>, ptr addrspace(1) %b_at, align 4
  %c_at = getelementptr i32, ptr addrspace(1) %own, i32 4
  %c = load <2 x float>, ptr addrspace(1) %c_at, align 4
  %lower = shufflevector <2 x float> %b, <2 x float> poison, <2 x i32> <i32 0, i32 0>
  %upper = shufflevector <2 x float> %b, <2 x float> poison, <2 x i32> <i32 1, i32 1>
  %inner = call <2 x float> @llvm.fma.v2f32(<2 x float> %a, <2 x float> %lower, <2 x float> %c)
  %outer = call <2 x float> @llvm.fma.v2f32(<2 x float> %c, <2 x float> %upper, <2 x float> %inner)
  %outer_at = getelementptr i32, ptr addrspace(1) %own, i32 6
  store <2 x float> %outer, ptr addrspace(1) %outer_at, align 4
  ret void
}
