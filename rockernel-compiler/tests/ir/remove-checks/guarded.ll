; passes: copy-kernels, drop-line-tables, limit-buffers, remove-checks
; line-tables: no
; kernel: by_data size=64,1,1
; kernel: by_match size=64,1,1

; The data may keep away every position that is out of bounds, so the check stays.
define void @by_data(ptr addrspace(4) %arguments) {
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
  %flag.at = getelementptr i8, ptr %flags, i64 %i
  %flag = load i8, ptr %flag.at
  %is_set = icmp ne i8 %flag, 0
  br i1 %is_set, label %check, label %done
check:
  %in_bounds = icmp ult i64 %i, %len
  br i1 %in_bounds, label %access, label %panic
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
access:
  %element = getelementptr i32, ptr %data, i64 %i
  store i32 0, ptr %element
  br label %done
done:
  ret void
}

; A `match` gives no fact, so the check stays.
define void @by_match(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  switch i64 %i, label %done [ i64 1, label %check
                               i64 5, label %check ]
check:
  %in_bounds = icmp ult i64 %i, %len
  br i1 %in_bounds, label %access, label %panic
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
access:
  %element = getelementptr i32, ptr %data, i64 %i
  store i32 0, ptr %element
  br label %done
done:
  ret void
}

declare void @__rockernel_panic_site(i32) noreturn
declare void @__rockernel_buffer(ptr, i64, i64, i64)
