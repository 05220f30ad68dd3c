; optimized: yes
; passes: copy-kernels, drop-line-tables, limit-buffers, remove-checks, drop-twins
; line-tables: no
; kernel: guarded size=64,1,1
; kernel: bytes size=64,1,1

; Each of the three has conditions of its own.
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

; Nothing is estimated, and 2³¹ bytes need no wide addresses, so only the exact one stays.
define void @bytes(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 1)
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
declare void @__rockernel_panic_site(i32) noreturn
