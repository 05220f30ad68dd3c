; optimized: yes
; passes: copy-kernels, drop-line-tables, limit-buffers, remove-checks
; line-tables: no
; kernel: guarded size=64,1,1
; kernel: hopeless size=64,1,1

; Data decides whether the check is reached, so only the estimated entry drops it.
define void @guarded(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %flags.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %flags = load ptr, ptr addrspace(4) %flags.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  %flag = load i1, ptr %flags
  br i1 %flag, label %check, label %done
check:
  %in_bounds = icmp ult i64 %i, %len
  br i1 %in_bounds, label %done, label %panic
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
done:
  ret void
}

; No launch would meet this estimate, since the first work-item's index is -1.
define void @hopeless(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %flags.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %flags = load ptr, ptr addrspace(4) %flags.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  %flag = load i1, ptr %flags
  br i1 %flag, label %check, label %done
check:
  %before = add i64 %i, -1
  %in_bounds = icmp ult i64 %before, %len
  br i1 %in_bounds, label %done, label %panic
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
done:
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
declare void @__rockernel_panic_site(i32) noreturn
