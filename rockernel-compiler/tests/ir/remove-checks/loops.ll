; passes: copy-kernels, drop-line-tables, bound-sizes, remove-checks
; line-tables: no
; kernel: counter
; kernel: second_counter

; The counter stays below `count`, so the check goes if `count` is at most the length.
define void @counter(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %count.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %count = load i64, ptr addrspace(4) %count.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 1)
  %is_empty = icmp eq i64 %count, 0
  br i1 %is_empty, label %done, label %loop
loop:
  %k = phi i64 [ 0, %start ], [ %next, %access ]
  %in_bounds = icmp ult i64 %k, %len
  br i1 %in_bounds, label %access, label %panic
access:
  %element = getelementptr i8, ptr %data, i64 %k
  store i8 0, ptr %element
  %next = add nuw i64 %k, 1
  %again = icmp ne i64 %next, %count
  br i1 %again, label %loop, label %done
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
done:
  ret void
}

; No test limits `index`, but it takes steps of 3 for as many iterations as the counter takes steps of 1.
define void @second_counter(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %count.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %count = load i64, ptr addrspace(4) %count.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 1)
  %is_empty = icmp eq i64 %count, 0
  br i1 %is_empty, label %done, label %loop
loop:
  %k = phi i64 [ 0, %start ], [ %next, %access ]
  %index = phi i64 [ 0, %start ], [ %next_index, %access ]
  %in_bounds = icmp ult i64 %index, %len
  br i1 %in_bounds, label %access, label %panic
access:
  %element = getelementptr i8, ptr %data, i64 %index
  store i8 0, ptr %element
  %next_index = add i64 %index, 3
  %next = add i64 %k, 1
  %again = icmp ne i64 %next, %count
  br i1 %again, label %loop, label %done
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
done:
  ret void
}

declare void @__rockernel_panic_site(i32) noreturn
declare void @__rockernel_buffer(ptr, i64, i64, i64)
