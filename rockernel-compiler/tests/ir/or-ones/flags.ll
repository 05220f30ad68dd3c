; The back end may know this flag, which comes from one of its intrinsics in another block. It is hidden.
define i1 @from_an_intrinsic(i1 %a, i1 %b) {
start:
  %lanes = call i32 @llvm.amdgcn.ballot.i32(i1 %a)
  %none = icmp eq i32 %lanes, 0
  br label %next
next:
  %result = or i1 %none, %b
  ret i1 %result
}

; Of a position the optimiser knows as much as the back end, so this flag is left alone.
define i1 @from_a_position(i1 %b) {
start:
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %is_first = icmp eq i32 %local, 0
  br label %next
next:
  %result = or i1 %is_first, %b
  ret i1 %result
}

; So is one that is used in its own block.
define i1 @in_one_block(i1 %a, i1 %b) {
  %lanes = call i32 @llvm.amdgcn.ballot.i32(i1 %a)
  %none = icmp eq i32 %lanes, 0
  %result = or i1 %none, %b
  ret i1 %result
}
