; target: sm_80
; passes: copy-kernels, drop-line-tables, unroll-loops
; line-tables: no
; kernel: twice

; The first loop is unrolled. The second stores, and reads only what the first has read, so on NVIDIA it stays.
define void @twice(ptr %arguments) {
start:
  %data.at = getelementptr i8, ptr %arguments, i64 64
  %data = load ptr, ptr %data.at
  %out.at = getelementptr i8, ptr %arguments, i64 72
  %out = load ptr, ptr %out.at
  %len.at = getelementptr i8, ptr %arguments, i64 80
  %len = load i32, ptr %len.at
  call void @__rockernel_buffer(ptr %data, i64 1, i64 1, i64 1)
  br label %first
first:
  %k = phi i32 [ 0, %start ], [ %next, %first ]
  %index = zext i32 %k to i64
  %element = getelementptr i32, ptr %data, i64 %index
  %value = load i32, ptr %element, !invariant.load !{}
  %double = add i32 %value, %value
  %next = add nuw i32 %k, 64
  %again = icmp ult i32 %next, %len
  br i1 %again, label %first, label %between
between:
  br label %second
second:
  %k.again = phi i32 [ 0, %between ], [ %next.again, %second ]
  %index.again = zext i32 %k.again to i64
  %element.again = getelementptr i32, ptr %data, i64 %index.again
  %value.again = load i32, ptr %element.again, !invariant.load !{}
  store volatile i32 %value.again, ptr %out
  %next.again = add nuw i32 %k.again, 64
  %again.again = icmp ult i32 %next.again, %len
  br i1 %again.again, label %second, label %done
done:
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
