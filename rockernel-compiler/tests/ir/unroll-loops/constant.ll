; passes: copy-kernels, drop-line-tables, unroll-loops
; line-tables: no
; kernel: few
; kernel: many

; LLVM is asked to unroll 16 iterations wholly.
define void @few(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %out = load ptr, ptr addrspace(4) %out.at
  call void @__rockernel_buffer(ptr %data, i64 1, i64 1, i64 1)
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %loop ]
  %index = zext i32 %k to i64
  %element = getelementptr i32, ptr %data, i64 %index
  %value = load i32, ptr %element
  store volatile i32 %value, ptr %out
  %next = add nuw i32 %k, 1
  %again = icmp ult i32 %next, 16
  br i1 %again, label %loop, label %done
done:
  ret void
}

; It is asked to unroll 1004 by 4, the greatest of 8, 4 and 2 that divides them.
define void @many(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %out = load ptr, ptr addrspace(4) %out.at
  call void @__rockernel_buffer(ptr %data, i64 1, i64 1, i64 1)
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %loop ]
  %index = zext i32 %k to i64
  %element = getelementptr i32, ptr %data, i64 %index
  %value = load i32, ptr %element
  store volatile i32 %value, ptr %out
  %next = add nuw i32 %k, 1
  %again = icmp ult i32 %next, 1004
  br i1 %again, label %loop, label %done
done:
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
