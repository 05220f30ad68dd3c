; passes: copy-kernels, drop-line-tables, limit-buffers, bound-sizes
; line-tables: no
; kernel: steps

; The counter and its step are bounded, so their sum cannot saturate. That of a number from memory can.
define void @steps(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %step.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %step = load i64, ptr addrspace(4) %step.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  br label %loop
loop:
  %k = phi i64 [ 0, %start ], [ %next, %loop ]
  %element = getelementptr i64, ptr %data, i64 %k
  %old = load i64, ptr %element
  %new = call i64 @llvm.uadd.sat.i64(i64 %old, i64 %k)
  store i64 %new, ptr %element
  %next = call i64 @llvm.uadd.sat.i64(i64 %k, i64 %step)
  %again = icmp ult i64 %next, %len
  br i1 %again, label %loop, label %done
done:
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
