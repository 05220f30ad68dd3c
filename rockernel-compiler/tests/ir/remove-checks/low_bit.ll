; passes: copy-kernels, drop-line-tables, limit-buffers, remove-checks
; line-tables: no
; kernel: low_bit

; The low bit of 1 or 2 has bounds that cross zero, since they wrap in one bit. It still chooses 20 or 10, so the length
; must be above the one that it chooses.
define void @low_bit(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %mode.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %mode = load i64, ptr addrspace(4) %mode.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %flag = call i64 @llvm.umin.i64(i64 %mode, i64 1)
  %number = add i64 %flag, 1
  %is_odd = trunc i64 %number to i1
  %index = select i1 %is_odd, i64 20, i64 10
  %in_bounds = icmp ult i64 %index, %len
  br i1 %in_bounds, label %access, label %panic
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
access:
  %element = getelementptr i32, ptr %data, i64 %index
  store i32 0, ptr %element
  ret void
}

declare void @__rockernel_panic_site(i32) noreturn
declare void @__rockernel_buffer(ptr, i64, i64, i64)
