; target: sm_80
; passes: copy-kernels, drop-line-tables, limit-buffers, unroll-loops
; line-tables: no
; kernel: together size=64,1,1
; kernel: apart size=64,1,1

; All work-items run as many iterations, so the loop gets a copy.
define void @together(ptr %arguments) {
start:
  %data.at = getelementptr i8, ptr %arguments, i64 64
  %data = load ptr, ptr %data.at
  %len.at = getelementptr i8, ptr %arguments, i64 72
  %len = load i64, ptr %len.at
  %count.at = getelementptr i8, ptr %arguments, i64 80
  %count = load i32, ptr %count.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %own = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %loop ]
  %element = getelementptr i32, ptr %data, i32 %k
  %value = load i32, ptr %element, !invariant.load !{}
  store volatile i32 %value, ptr addrspace(3) null
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  %next = add i32 %k, 1
  %again = icmp ne i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}

; Here they do not.
define void @apart(ptr %arguments) {
start:
  %data.at = getelementptr i8, ptr %arguments, i64 64
  %data = load ptr, ptr %data.at
  %len.at = getelementptr i8, ptr %arguments, i64 72
  %len = load i64, ptr %len.at
  %count.at = getelementptr i8, ptr %arguments, i64 80
  %count = load i32, ptr %count.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %own = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %loop ]
  %element = getelementptr i32, ptr %data, i32 %k
  %value = load i32, ptr %element, !invariant.load !{}
  store volatile i32 %value, ptr addrspace(3) null
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  %next = add i32 %k, 1
  %again = icmp ne i32 %next, %own
  br i1 %again, label %loop, label %done
done:
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
