declare void @visit(i32)

; `Range::next`, which is inlined and deleted.
define internal { i1, i32 } @next(ptr addrspace(5) %counter, i32 %end) {
start:
  %index = load i32, ptr addrspace(5) %counter
  %has.more = icmp ult i32 %index, %end
  br i1 %has.more, label %some, label %done
some:
  %following = add nuw i32 %index, 1
  store i32 %following, ptr addrspace(5) %counter
  br label %done
done:
  %is.some = phi i1 [ true, %some ], [ false, %start ]
  %tagged = insertvalue { i1, i32 } poison, i1 %is.some, 0
  %option = insertvalue { i1, i32 } %tagged, i32 %index, 1
  ret { i1, i32 } %option
}

; The loop is left with one branch, on the comparison itself, and its counter leaves memory.
define void @for_loop(i32 %end) {
start:
  %counter = alloca i32, addrspace(5)
  store i32 0, ptr addrspace(5) %counter
  br label %header
header:
  %option = call { i1, i32 } @next(ptr addrspace(5) %counter, i32 %end)
  %is.some = extractvalue { i1, i32 } %option, 0
  br i1 %is.some, label %body, label %exit
body:
  %item = extractvalue { i1, i32 } %option, 1
  call void @visit(i32 %item)
  br label %header
exit:
  ret void
}
