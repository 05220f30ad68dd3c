; target: sm_80
; passes: copy-kernels, drop-line-tables, limit-buffers, unroll-loops
; line-tables: no
; kernel: early

; The limit is poison if `end` is zero, but the loop then panics before it tests that. So the test that leads to the copy
; takes the limit frozen.
define void @early(ptr %arguments) {
start:
  %data.at = getelementptr i8, ptr %arguments, i64 64
  %data = load ptr, ptr %data.at
  %len.at = getelementptr i8, ptr %arguments, i64 72
  %len = load i64, ptr %len.at
  %end.at = getelementptr i8, ptr %arguments, i64 80
  %end = load i32, ptr %end.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %last = sub nuw i32 %end, 1
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %latch ]
  %value = load volatile i32, ptr %data
  %in_bounds = icmp ult i32 %value, %end
  br i1 %in_bounds, label %more, label %panic
more:
  %is_odd = trunc i32 %value to i1
  br i1 %is_odd, label %odd, label %latch
odd:
  br label %latch
latch:
  %next = add nuw i32 %k, 1
  %again = icmp ult i32 %next, %last
  br i1 %again, label %loop, label %done
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
done:
  ret void
}

declare void @__rockernel_panic_site(i32) noreturn
declare void @__rockernel_buffer(ptr, i64, i64, i64)
