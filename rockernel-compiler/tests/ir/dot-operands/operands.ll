; The constant pair and the negated sum are hidden. The loaded pair is plainly in a register.
define float @folded(ptr %pairs, float %c) {
  %pair = load <2 x half>, ptr %pairs
  %negated = fneg float %c
  %dot = call float @llvm.amdgcn.fdot2(<2 x half> <half 0.5, half 0.0>, <2 x half> %pair, float %negated, i1 false)
  ret float %dot
}

; A sum that is a constant or another dot product is left alone.
define float @chained(ptr %pairs) {
  %pair = load <2 x half>, ptr %pairs
  %first = call float @llvm.amdgcn.fdot2(<2 x half> %pair, <2 x half> %pair, float 1.0, i1 false)
  %second = call float @llvm.amdgcn.fdot2(<2 x half> %pair, <2 x half> %pair, float %first, i1 false)
  ret float %second
}

; A dot product of bytes reads its constants as LLVM believes, and is left alone.
define i32 @bytes(i32 %a, i32 %c) {
  %dot = call i32 @llvm.amdgcn.udot4(i32 %a, i32 1, i32 %c, i1 false)
  ret i32 %dot
}
