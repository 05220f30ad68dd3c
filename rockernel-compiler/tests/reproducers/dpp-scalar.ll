; GCNDPPCombine makes `v_xad_u32_e64_dpp` with a scalar register as src1, which gfx1100 does not have and the assembler
; refuses. `SIInstrInfo::isLegalRegOperand` does not ask `hasDPPSrc1SGPR`, as it does in LLVM 23.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; passes: dpp-combine, dpp-scalar
; wrong-code: _e64_dpp v\d+, v\d+, s\d+

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %memory, i32 %lane
  %word = load i32, ptr addrspace(1) %own
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %theirs = call i32 @llvm.amdgcn.update.dpp.i32(i32 poison, i32 %group, i32 78, i32 15, i32 15, i1 true)
  %mixed = xor i32 %theirs, %group
  %sum = add i32 %mixed, %word
  store i32 %sum, ptr addrspace(1) %own
  ret void
}
