; passes: copy-kernels, drop-line-tables, limit-buffers, unroll-loops
; line-tables: no
; kernel: row

; The check holds throughout if it does for the last index. A copy without it runs then, and the loop itself otherwise.
define void @row(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %first.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %first = load i32, ptr addrspace(4) %first.at
  %end.at = getelementptr i8, ptr addrspace(4) %arguments, i64 88
  %end = load i32, ptr addrspace(4) %end.at
  %bound.at = getelementptr i8, ptr addrspace(4) %arguments, i64 96
  %bound = load i32, ptr addrspace(4) %bound.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  br label %loop
loop:
  %k = phi i32 [ %first, %start ], [ %next, %latch ]
  %in_bounds = icmp ult i32 %k, %bound
  br i1 %in_bounds, label %latch, label %panic
latch:
  store volatile i32 %k, ptr %data
  %next = add nuw i32 %k, 1
  %again = icmp ult i32 %next, %end
  br i1 %again, label %loop, label %done
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
done:
  ret void
}

declare void @__rockernel_panic_site(i32) noreturn
declare void @__rockernel_buffer(ptr, i64, i64, i64)
