; passes: copy-kernels, drop-line-tables, limit-buffers, narrow-indices
; line-tables: no
; kernel: counter size=64,1,1
; kernel: unlimited size=64,1,1

; The length is limited and the counter stays below it, so the phi, the sum and the comparison take 32 bits.
define void @counter(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 1)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  br label %loop
loop:
  %k = phi i64 [ %i, %start ], [ %next, %loop ]
  %element = getelementptr i8, ptr %data, i64 %k
  store i8 0, ptr %element
  %next = add i64 %k, 64
  %again = icmp ult i64 %next, %len
  br i1 %again, label %loop, label %done
done:
  ret void
}

; Nothing limits `seed`. The sum may not fit, and the remainder fits but depends on the high half. Both stay.
define void @unlimited(ptr addrspace(4) %arguments) {
start:
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %out = load ptr, ptr addrspace(4) %out.at
  %seed.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %seed = load i64, ptr addrspace(4) %seed.at
  call void @__rockernel_buffer(ptr %out, i64 1, i64 1, i64 1)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  %sum = add i64 %seed, %i
  %remainder = urem i64 %sum, 1000
  store i64 %remainder, ptr %out
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
