; The check of `x` moves before the loop. That of `j` may fail first, so its first iteration is copied there too.
define void @at_the_start(i32 %x, i32 %width, i32 %height, i32 %count, ptr %out) {
start:
  %x_inside = icmp ult i32 %x, %width
  br label %loop
loop:
  %j = phi i32 [ 0, %start ], [ %next, %loop ]
  %j_inside = icmp ult i32 %j, %height
  call void @__rockernel_check(i1 %j_inside, i32 1, i32 %j)
  call void @__rockernel_check(i1 %x_inside, i32 2, i32 %x)
  store volatile i32 %j, ptr %out
  %next = add i32 %j, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}

; The store must happen before the panic, so this check stays.
define void @after_a_store(i32 %x, i32 %width, i32 %height, i32 %count, ptr %out) {
start:
  %x_inside = icmp ult i32 %x, %width
  br label %loop
loop:
  %j = phi i32 [ 0, %start ], [ %next, %loop ]
  store volatile i32 %j, ptr %out
  call void @__rockernel_check(i1 %x_inside, i32 2, i32 %x)
  %next = add i32 %j, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}

declare void @__rockernel_check(i1, i32, i32)
