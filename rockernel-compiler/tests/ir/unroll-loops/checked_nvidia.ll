; target: sm_80
; passes: copy-kernels, drop-line-tables, limit-buffers, unroll-loops
; line-tables: no
; kernel: gather

; The loop gets copies of eight and of four iterations. Each tests that its elements are in the slice, does its loads
; first, and makes one test of all their checks. If a test fails, the loop itself goes on.
define void @gather(ptr %arguments) {
start:
  %data.at = getelementptr i8, ptr %arguments, i64 64
  %data = load ptr, ptr %data.at
  %len.at = getelementptr i8, ptr %arguments, i64 72
  %len = load i64, ptr %len.at
  %end.at = getelementptr i8, ptr %arguments, i64 80
  %end = load i32, ptr %end.at
  %bound.at = getelementptr i8, ptr %arguments, i64 84
  %bound = load i32, ptr %bound.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %latch ]
  %index = zext i32 %k to i64
  %element = getelementptr i32, ptr %data, i64 %index
  %column = load i32, ptr %element, !invariant.load !{}
  %in_bounds = icmp ult i32 %column, %bound
  br i1 %in_bounds, label %latch, label %panic
latch:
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
