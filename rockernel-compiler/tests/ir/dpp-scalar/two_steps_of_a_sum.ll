; %x may be uniform, so the first step takes it from a vector register. %first comes from a shuffle, and is left alone.
define i32 @sum(i32 %x) {
  %near = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 177, i32 15, i32 15, i1 true)
  %first = add i32 %x, %near
  %far = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %first, i32 78, i32 15, i32 15, i1 true)
  %second = add i32 %first, %far
  ret i32 %second
}

; %y may be uniform and is not what is shuffled, so the shuffle is hidden.
define i32 @other(i32 %x, i32 %y) {
  %near = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 177, i32 15, i32 15, i1 true)
  %sum = add i32 %y, %near
  ret i32 %sum
}
