; The loop is unrolled, and the array goes.
define i32 @by_counter() {
start:
  %array = alloca [12 x i8], align 4, addrspace(5)
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %loop ]
  %index = sub i32 2, %k
  %element = getelementptr i32, ptr addrspace(5) %array, i32 %index
  %value = call i32 @make()
  store i32 %value, ptr addrspace(5) %element
  %next = add nuw i32 %k, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %loop, label %done
done:
  %first = load i32, ptr addrspace(5) %array
  ret i32 %first
}

; Data indexes this array, so it stays, and so does the loop.
define i32 @by_data(i32 %from) {
start:
  %array = alloca [12 x i8], align 4, addrspace(5)
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %loop ]
  %index = add i32 %from, %k
  %element = getelementptr i32, ptr addrspace(5) %array, i32 %index
  %value = call i32 @make()
  store i32 %value, ptr addrspace(5) %element
  %next = add nuw i32 %k, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %loop, label %done
done:
  %first = load i32, ptr addrspace(5) %array
  ret i32 %first
}

; LLVM cannot tell how often this loop runs. It stays, without the hint.
define i32 @any_count(i32 %count) {
start:
  %array = alloca [12 x i8], align 4, addrspace(5)
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %loop ]
  %index = and i32 %k, 1
  %element = getelementptr i32, ptr addrspace(5) %array, i32 %index
  %value = call i32 @make()
  store i32 %value, ptr addrspace(5) %element
  %next = add nuw i32 %k, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  %first = load i32, ptr addrspace(5) %array
  ret i32 %first
}

declare i32 @make()
