; A uniform select reads a stale SCC, if a branch has the same condition and it tests a loaded byte.
;
; This is the fault of scc-select.ll. The byte is in a vector register, so SIFixSGPRCopies moves its comparison to the
; vector unit. The byte is zero, so the first word must become 4.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; input: 0 0 0
; expect: 4 0

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
entry:
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %index = or i32 %group, 9
  %byte_at = getelementptr i8, ptr addrspace(1) %memory, i32 %index
  %byte = load i8, ptr addrspace(1) %byte_at
  %is_zero = icmp eq i8 %byte, 0
  %chosen = select i1 %is_zero, i8 4, i8 9
  store i8 %chosen, ptr addrspace(1) %memory
  br i1 %is_zero, label %exit, label %divide

divide:
  %rest = urem i8 -128, %byte
  %rest_at = getelementptr i32, ptr addrspace(1) %memory, i32 1
  store i8 %rest, ptr addrspace(1) %rest_at
  br label %exit

exit:
  ret void
}
