; A uniform select reads a stale SCC, if a branch has the same condition and the vector unit compares.
;
; MachineCSE merges the select's `s_and` of the comparison and EXEC with the branch's. `optimizeVccBranch` in
; SIPreEmitPeephole.cpp then deletes it as needless for the branch, and does not ask whether its SCC is live. The square
; of 1.0 is below 2.0, so the result is 3 * 5.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; input: 3f800000 3 5
; expect: f 3

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
entry:
  %second = getelementptr i32, ptr addrspace(1) %memory, i32 1
  %third = getelementptr i32, ptr addrspace(1) %memory, i32 2
  %x = load float, ptr addrspace(1) %memory
  %a = load i32, ptr addrspace(1) %second
  %b = load i32, ptr addrspace(1) %third
  %square = fmul float %x, %x
  %is_below = fcmp olt float %square, 2.0
  %product = mul i32 %a, %b
  %sum = add i32 %a, %b
  %chosen = select i1 %is_below, i32 %product, i32 %sum
  store i32 %chosen, ptr addrspace(1) %memory
  br i1 %is_below, label %exit, label %above

above:
  store i32 0, ptr addrspace(1) %second
  br label %exit

exit:
  ret void
}
