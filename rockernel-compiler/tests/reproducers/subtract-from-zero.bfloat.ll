; `0.0 - x` in `bf16` is -0.0 for x = 0.0, and must be +0.0.
;
; The difference is computed in `f32`. `SelectVOP3ModsImpl` in AMDGPUISelDAGToDAG.cpp folds it, as a negation, into
; the conversion back to `bf16`. Only a subtraction from -0.0 is a negation.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950
; target: gfx950
; wrong-code: v_cvt_pk_bf16_f32 v\d+, -v

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %x = load bfloat, ptr addrspace(1) %own
  %difference = fsub bfloat 0xR0000, %x
  %difference_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  store bfloat %difference, ptr addrspace(1) %difference_at
  ret void
}
