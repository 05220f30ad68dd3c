; The value comes from a phi that tells a loop's exits apart, so it gets a divergent copy.
define void @value(ptr addrspace(1) %total, i1 %gives_up, i1 %found) {
entry:
  br label %header
header:
  br i1 %gives_up, label %exit, label %latch
latch:
  br i1 %found, label %exit, label %header
exit:
  %amount = phi i32 [ 0, %header ], [ 1, %latch ]
  %old = atomicrmw add ptr addrspace(1) %total, i32 %amount monotonic
  ret void
}

; Both operands depend on the phi. A copy of the address is enough, and the second atomic needs none.
define void @address(ptr addrspace(1) %bins, i1 %gives_up, i1 %found) {
entry:
  br label %header
header:
  br i1 %gives_up, label %exit, label %latch
latch:
  br i1 %found, label %exit, label %header
exit:
  %index = phi i32 [ 0, %header ], [ 1, %latch ]
  %bin = getelementptr i32, ptr addrspace(1) %bins, i32 %index
  %old = atomicrmw add ptr addrspace(1) %bin, i32 %index monotonic
  %unrelated = atomicrmw add ptr addrspace(1) %bins, i32 1 monotonic
  ret void
}

; A loop's counter joins no forward edges, so this stays.
define void @counter(ptr addrspace(1) %total, i1 %done) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = atomicrmw add ptr addrspace(1) %total, i32 %i monotonic
  %next = add i32 %i, 1
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; Without a loop the analysis is right, so this stays.
define void @no_loop(ptr addrspace(1) %total, i1 %found) {
entry:
  br i1 %found, label %then, label %join
then:
  br label %join
join:
  %amount = phi i32 [ 0, %entry ], [ 1, %then ]
  %old = atomicrmw add ptr addrspace(1) %total, i32 %amount monotonic
  ret void
}
