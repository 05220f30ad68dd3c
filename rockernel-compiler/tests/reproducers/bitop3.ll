; gfx950's `v_bitop3_b32` gets the wrong truth table where two operands share a part.
;
; `BitOp3_Op` in AMDGPUISelDAGToDAG.cpp replaces %either by its operands while it follows one side of the last `xor`,
; and the other side's bits still refer to it. With `a` = 0, `b` = 1 and `c` = 0 the result must be 0. The table 0x56,
; over `a`, `c` and `b` in that order, gives 1.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950
; target: gfx950
; wrong-code: v_bitop3_b32 .* bitop3:0x56$

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load volatile i32, ptr addrspace(1) %own
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load volatile i32, ptr addrspace(1) %b_at
  %c_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  %c = load volatile i32, ptr addrspace(1) %c_at
  %either = or i32 %c, %b
  %differ = xor i32 %a, %b
  %both = and i32 %either, %differ
  %flipped = xor i32 %a, %both
  %result = xor i32 %flipped, %either
  %result_at = getelementptr i32, ptr addrspace(1) %own, i32 3
  store i32 %result, ptr addrspace(1) %result_at
  ret void
}
