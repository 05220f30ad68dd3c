; passes: copy-kernels, drop-line-tables, limit-buffers, count-strides
; line-tables: no
; kernel: stepping size=64,1,1
; kernel: untouched size=64,1,1

; The loop gets a counter, and its step is required to be a size.
define void @stepping(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %step.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %step = load i64, ptr addrspace(4) %step.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %end = getelementptr inbounds i32, ptr %data, i64 %len
  %end.address = ptrtoint ptr %end to i64
  br label %loop
loop:
  %pointer = phi ptr [ %data, %start ], [ %next, %loop ]
  store i32 0, ptr %pointer
  %next = getelementptr i32, ptr %pointer, i64 %step
  %address = ptrtoint ptr %pointer to i64
  %bytes = sub nuw i64 %end.address, %address
  %left = lshr exact i64 %bytes, 2
  %again = icmp ugt i64 %left, %step
  br i1 %again, label %loop, label %done
done:
  ret void
}

; No access keeps this pointer in the buffer, so the loop stays.
define void @untouched(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %step.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %step = load i64, ptr addrspace(4) %step.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %end = getelementptr inbounds i32, ptr %data, i64 %len
  %end.address = ptrtoint ptr %end to i64
  br label %loop
loop:
  %pointer = phi ptr [ %data, %start ], [ %next, %loop ]
  %next = getelementptr i32, ptr %pointer, i64 %step
  %address = ptrtoint ptr %pointer to i64
  %bytes = sub nuw i64 %end.address, %address
  %left = lshr exact i64 %bytes, 2
  %again = icmp ugt i64 %left, %step
  br i1 %again, label %loop, label %done
done:
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
