; Both back edges go through one new latch.
define void @skips() {
start:
  br label %header
header:
  %skips = call i1 @choose()
  br i1 %skips, label %header, label %rest
rest:
  %again = call i1 @choose()
  br i1 %again, label %header, label %done
done:
  ret void
}

; A header with a phi is left alone.
define void @with_phi() {
start:
  br label %header
header:
  %way = phi i32 [ 0, %start ], [ 1, %header ], [ 2, %rest ]
  %skips = call i1 @choose()
  br i1 %skips, label %header, label %rest
rest:
  %again = call i1 @choose()
  br i1 %again, label %header, label %done
done:
  ret void
}

declare i1 @choose()
