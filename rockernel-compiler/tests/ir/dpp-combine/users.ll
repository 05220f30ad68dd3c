; The source is always hidden. The sum may merge with the shuffle, but the difference and the constant mask may not.
define i32 @users(i32 %x, i32 %y) {
  %theirs = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %y, i32 177, i32 15, i32 15, i1 true)
  %sum = add i32 %x, %theirs
  %difference = sub i32 %sum, %theirs
  %masked = and i32 %theirs, 255
  %all = or i32 %difference, %masked
  ret i32 %all
}

; A cast counts as what uses it.
define float @through_a_cast(float %x, i32 %y) {
  %theirs = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %y, i32 177, i32 15, i32 15, i1 true)
  %float = bitcast i32 %theirs to float
  %sum = fadd float %x, %float
  ret float %sum
}
