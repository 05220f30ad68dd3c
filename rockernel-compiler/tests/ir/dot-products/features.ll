; It gets the features for integers back, and its own product is hidden.
define i32 @integers(i32 %a, i32 %b) {
  %product = mul i32 %a, %b
  %dot = call i32 @llvm.amdgcn.udot4(i32 %a, i32 %b, i32 %product, i1 false)
  ret i32 %dot
}

; It gets the feature for floats back, and its own extension is hidden.
define float @floats(<2 x half> %a, half %b) {
  %wide = fpext half %b to float
  %dot = call float @llvm.amdgcn.fdot2(<2 x half> %a, <2 x half> %a, float %wide, i1 false)
  ret float %dot
}

; It gets all of them back, and both are hidden.
define float @both(<2 x half> %a, half %b, i32 %c) {
  %product = mul i32 %c, %c
  %count = call i32 @llvm.amdgcn.udot4(i32 %c, i32 %c, i32 %product, i1 false)
  %wide = fpext half %b to float
  %dot = call float @llvm.amdgcn.fdot2(<2 x half> %a, <2 x half> %a, float %wide, i1 false)
  ret float %dot
}

; It asks for no dot product, and is left alone.
define i32 @neither(i32 %a, i32 %b) {
  %product = mul i32 %a, %b
  ret i32 %product
}
