; passes: copy-kernels, drop-line-tables, limit-buffers, narrow-indices
; line-tables: no
; kernel: neighbour size=64,1,1
; kernel: any_divisor

; The neighbour may be -1. Its quotient and its comparison take 32 bits as signed numbers, and its sign is extended.
define void @neighbour(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  %left = add i64 %i, -1
  %third = sdiv i64 %left, 3
  %is_inside = icmp slt i64 %left, %len
  store volatile i64 %left, ptr %data
  store volatile i64 %third, ptr %data
  store volatile i1 %is_inside, ptr %data
  ret void
}

; In 32 bits the least number over -1 would overflow, so this division stays.
define void @any_divisor(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %a.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %a = load i32, ptr addrspace(4) %a.at
  %b.at = getelementptr i8, ptr addrspace(4) %arguments, i64 88
  %b = load i32, ptr addrspace(4) %b.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %dividend = sext i32 %a to i64
  %divisor = sext i32 %b to i64
  %quotient = sdiv i64 %dividend, %divisor
  store i64 %quotient, ptr %data
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
