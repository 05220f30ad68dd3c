; passes: copy-kernels, drop-line-tables, limit-buffers, count-pointers
; line-tables: no
; kernel: whole
; kernel: any_end
; kernel: no_buffer

; The loop counts to the length.
define void @whole(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %end = getelementptr inbounds i32, ptr %data, i64 %len
  br label %loop
loop:
  %pointer = phi ptr [ %data, %start ], [ %next, %loop ]
  store i32 0, ptr %pointer
  %next = getelementptr inbounds i8, ptr %pointer, i64 4
  %again = icmp ne ptr %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

; This end need not be a whole number of steps from the start. The loop gets a counter, and its test stays.
define void @any_end(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %bytes.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %bytes = load i64, ptr addrspace(4) %bytes.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %end = getelementptr inbounds i8, ptr %data, i64 %bytes
  br label %loop
loop:
  %pointer = phi ptr [ %data, %start ], [ %next, %loop ]
  store i32 0, ptr %pointer
  %next = getelementptr inbounds i8, ptr %pointer, i64 4
  %again = icmp ne ptr %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

; Nothing limits the memory that this pointer steps through, so the loop stays.
define void @no_buffer(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %other.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %other = load ptr, ptr addrspace(4) %other.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %end = getelementptr inbounds i32, ptr %other, i64 %len
  br label %loop
loop:
  %pointer = phi ptr [ %other, %start ], [ %next, %loop ]
  store i32 0, ptr %pointer
  %next = getelementptr inbounds i8, ptr %pointer, i64 4
  %again = icmp ne ptr %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
