; For `x - shuffle(y)`, GCNDPPCombine makes `v_subrev_nc_u32_dpp`, and takes its first operand to be the shuffled one.
; The hardware exchanges the operands first, and so shuffles x.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; wrong-code: v_\w+rev_\w*dpp

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %memory, i32 %lane
  %word = load i32, ptr addrspace(1) %own
  %theirs = call i32 @llvm.amdgcn.update.dpp.i32(i32 poison, i32 %word, i32 177, i32 15, i32 15, i1 true)
  %difference = sub i32 %lane, %theirs
  store i32 %difference, ptr addrspace(1) %own
  ret void
}
