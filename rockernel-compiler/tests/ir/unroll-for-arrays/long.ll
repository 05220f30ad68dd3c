; The counter alone indexes the array, but the loop would become too long. It stays.
define i32 @long() {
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
  %again = icmp ult i32 %next, 100000
  br i1 %again, label %loop, label %done
done:
  %first = load i32, ptr addrspace(5) %array
  ret i32 %first
}

declare i32 @make()
