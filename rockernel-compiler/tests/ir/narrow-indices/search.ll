; passes: copy-kernels, drop-line-tables, limit-buffers, narrow-indices
; line-tables: no
; kernel: search

; The ends of a binary search stay in order, so their difference does not wrap, and all takes 32 bits.
define void @search(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  br label %loop
loop:
  %low = phi i64 [ 0, %start ], [ %next_low, %probe ]
  %high = phi i64 [ %len, %start ], [ %next_high, %probe ]
  %distance = sub i64 %high, %low
  %half = lshr i64 %distance, 1
  %middle = add i64 %low, %half
  %is_inside = icmp ult i64 %middle, %len
  br i1 %is_inside, label %probe, label %done
probe:
  %element = getelementptr i32, ptr %data, i64 %middle
  %value = load volatile i32, ptr %element
  %is_left = icmp sgt i32 %value, 0
  %next_low = select i1 %is_left, i64 %low, i64 %middle
  %next_high = select i1 %is_left, i64 %middle, i64 %high
  %again = icmp ugt i64 %distance, 1
  br i1 %again, label %loop, label %done
done:
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
