; target: gfx942
; passes: copy-kernels, drop-line-tables, keep-fast-entries, separate-panic-exits, uniform-panic-branch
; line-tables: no
; kernel: one_check

; The vote has 64 bits. This check fails when its condition is true, so the vote is on `is_low` itself.
define void @one_check(ptr addrspace(4) %arguments) {
start:
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %out = load ptr, ptr addrspace(4) %out.at
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %is_low = icmp ult i32 %local, 10
  br i1 %is_low, label %report, label %done
report:
  store i32 %local, ptr %out
  call void @llvm.amdgcn.endpgm()
  unreachable
done:
  ret void
}
