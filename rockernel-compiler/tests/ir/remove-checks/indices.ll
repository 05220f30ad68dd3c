; passes: copy-kernels, drop-line-tables, remove-checks
; line-tables: no
; kernel: position size=64,1,1
; kernel: from_memory
; kernel: clamped

; The check goes, and the copy requires that the last of the 64 positions is below the length.
define void @position(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 1)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  %in_bounds = icmp ult i64 %i, %len
  br i1 %in_bounds, label %access, label %panic
access:
  %element = getelementptr i8, ptr %data, i64 %i
  store i8 0, ptr %element
  ret void
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
}

; An index from memory may be anything. The check stays.
define void @from_memory(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 1)
  %index = load i64, ptr %data
  %in_bounds = icmp ult i64 %index, %len
  br i1 %in_bounds, label %access, label %panic
access:
  %element = getelementptr i8, ptr %data, i64 %index
  store i8 0, ptr %element
  ret void
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
}

; An index from memory that is clamped to an argument need not come near it. A launch with a larger argument than the
; length may be good, so the check stays.
define void @clamped(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %last.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %last = load i64, ptr addrspace(4) %last.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 1)
  %stored = load i64, ptr %data
  %index = call i64 @llvm.umin.i64(i64 %stored, i64 %last)
  %in_bounds = icmp ult i64 %index, %len
  br i1 %in_bounds, label %access, label %panic
access:
  %element = getelementptr i8, ptr %data, i64 %index
  store i8 0, ptr %element
  ret void
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
}

declare void @__rockernel_panic_site(i32) noreturn
declare void @__rockernel_buffer(ptr, i64, i64, i64)
