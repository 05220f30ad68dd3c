; passes: copy-kernels, drop-line-tables, unroll-loops
; line-tables: no
; kernel: read_only
; kernel: writable

; A copy takes four iterations at a time while the counter is below `len - 3 * step`. The loop does the rest.
; LLVM may unroll neither any further, and on AMD it may not vectorise the copy.
define void @read_only(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %out = load ptr, ptr addrspace(4) %out.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %len = load i32, ptr addrspace(4) %len.at
  %step.at = getelementptr i8, ptr addrspace(4) %arguments, i64 84
  %step = load i32, ptr addrspace(4) %step.at
  call void @__rockernel_buffer(ptr %data, i64 1, i64 1, i64 1)
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %loop ]
  %index = zext i32 %k to i64
  %element = getelementptr i32, ptr %data, i64 %index
  %value = load i32, ptr %element, !invariant.load !{}
  store volatile i32 %value, ptr %out
  %next = add nuw i32 %k, %step
  %again = icmp ult i32 %next, %len
  br i1 %again, label %loop, label %done
done:
  ret void
}

; Loads from a buffer that may be written could not move up past the stores, so this loop stays.
define void @writable(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %out = load ptr, ptr addrspace(4) %out.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %len = load i32, ptr addrspace(4) %len.at
  %step.at = getelementptr i8, ptr addrspace(4) %arguments, i64 84
  %step = load i32, ptr addrspace(4) %step.at
  call void @__rockernel_buffer(ptr %data, i64 1, i64 1, i64 1)
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %loop ]
  %index = zext i32 %k to i64
  %element = getelementptr i32, ptr %data, i64 %index
  %value = load i32, ptr %element
  store volatile i32 %value, ptr %out
  %next = add nuw i32 %k, %step
  %again = icmp ult i32 %next, %len
  br i1 %again, label %loop, label %done
done:
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
