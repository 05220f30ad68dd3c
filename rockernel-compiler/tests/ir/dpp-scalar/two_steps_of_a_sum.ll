; %x may be uniform, so the first shuffle is hidden. %first comes from a shuffle, so the second is not.
define i32 @sum(i32 %x) {
  %near = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 177, i32 15, i32 15, i1 true)
  %first = add i32 %x, %near
  %far = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %first, i32 78, i32 15, i32 15, i1 true)
  %second = add i32 %first, %far
  ret i32 %second
}
