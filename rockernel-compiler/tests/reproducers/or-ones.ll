; A 64-bit `or` leaves the upper word as it is, where the other operand has all ones there.
;
; `tryConstantFoldOp` in SIFoldOperands.cpp folds `v_or_b32 x, -1` to a move, and removes the constant in place of
; `x`. The constant appears only once the select is split into words.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; input: 1 2 0
; expect: _ _ _ fffffff1 ffffffff

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %x = load i64, ptr addrspace(1) %own, align 4
  %choice_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  %choice = load i32, ptr addrspace(1) %choice_at
  %is_chosen = icmp eq i32 %choice, 7
  %mask = select i1 %is_chosen, i64 -2, i64 -16
  %result = or i64 %x, %mask
  %result_at = getelementptr i32, ptr addrspace(1) %own, i32 3
  store i64 %result, ptr addrspace(1) %result_at, align 4
  ret void
}
