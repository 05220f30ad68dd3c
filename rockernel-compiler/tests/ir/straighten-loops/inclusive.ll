; The loop goes round again only below `last`, so it steps by one and needs no second test.
define void @inclusive(i32 %first, i32 %last) {
start:
  br label %loop
loop:
  %i = phi i32 [ %first, %start ], [ %next, %loop ]
  call void @work(i32 %i)
  %has_more = icmp ult i32 %i, %last
  %step = zext i1 %has_more to i32
  %next = add nuw i32 %i, %step
  %is_within = icmp ule i32 %next, %last
  %again = select i1 %has_more, i1 %is_within, i1 false
  br i1 %again, label %loop, label %done
done:
  ret void
}

; This loop may go round again without a step, and stays.
define void @either(i32 %first, i32 %last, i1 %goes_on) {
start:
  br label %loop
loop:
  %i = phi i32 [ %first, %start ], [ %next, %loop ]
  call void @work(i32 %i)
  %has_more = icmp ult i32 %i, %last
  %step = zext i1 %has_more to i32
  %next = add nuw i32 %i, %step
  %again = or i1 %has_more, %goes_on
  br i1 %again, label %loop, label %done
done:
  ret void
}

declare void @work(i32)
