; The fault of select-zero.amdgpu.ll, where the vector that is compared is put together again from the one that is chosen.
;
; llc: -O3 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; input: 80000000 0
; expect: 00000000 0

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr <2 x float>, ptr addrspace(1) %memory, i32 %lane
  %pair = load <2 x float>, ptr addrspace(1) %own
  %first = extractelement <2 x float> %pair, i64 0
  %same = insertelement <2 x float> %pair, float %first, i64 0
  %less = fcmp olt <2 x float> %same, <float 0.0, float 1.0>
  %result = select <2 x i1> %less, <2 x float> %pair, <2 x float> <float 0.0, float 1.0>
  store <2 x float> %result, ptr addrspace(1) %own
  ret void
}
