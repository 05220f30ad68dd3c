declare nonnull ptr @__rockernel_not_null(ptr) nounwind willreturn memory(none)
declare void @visit(ptr)
declare void @barrier() convergent

; The marker says that `Some` is not null, so the bounds check leads straight to the body. Then the marker goes.
define void @if_let(i1 %in.bounds, ptr %element) {
start:
  br i1 %in.bounds, label %some, label %test
some:
  %reference = call nonnull ptr @__rockernel_not_null(ptr %element)
  br label %test
test:
  %option = phi ptr [ %reference, %some ], [ null, %start ]
  %is.none = icmp eq ptr %option, null
  br i1 %is.none, label %exit, label %body
body:
  call void @visit(ptr %option)
  br label %exit
exit:
  ret void
}

; Threading would copy the barrier, so both branches stay.
define void @barrier_between(i1 %in.bounds, ptr %element) {
start:
  br i1 %in.bounds, label %some, label %test
some:
  call void @visit(ptr %element)
  br label %test
test:
  %is.some = phi i1 [ true, %some ], [ false, %start ]
  call void @barrier()
  br i1 %is.some, label %body, label %exit
body:
  call void @visit(ptr %element)
  br label %exit
exit:
  ret void
}
