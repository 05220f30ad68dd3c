; passes: copy-kernels, drop-line-tables, keep-fast-entries, separate-panic-exits, uniform-panic-branch
; line-tables: no
; kernel: one_check
; kernel: shared_report

; The wave votes on `!is_low`. The report ends in `s_endpgm` as assembly, and seems to go on to `done`.
define void @one_check(ptr addrspace(4) %arguments) {
start:
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %out = load ptr, ptr addrspace(4) %out.at
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %is_low = icmp ult i32 %local, 10
  br i1 %is_low, label %done, label %report
report:
  store i32 %local, ptr %out
  call void @llvm.amdgcn.endpgm()
  unreachable
done:
  ret void
}

; Two branches lead to this report, so it belongs to neither. They stay.
define void @shared_report(ptr addrspace(4) %arguments) {
start:
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %out = load ptr, ptr addrspace(4) %out.at
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %is_low = icmp ult i32 %local, 10
  br i1 %is_low, label %second, label %report
second:
  %is_zero = icmp eq i32 %local, 0
  br i1 %is_zero, label %report, label %done
report:
  store i32 %local, ptr %out
  call void @llvm.amdgcn.endpgm()
  unreachable
done:
  ret void
}
