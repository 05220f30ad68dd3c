; The second bound would complete a clamp, so it alone is hidden.
define float @clamp(float %x) {
  %above = call float @llvm.maxnum.f32(float %x, float 0.0)
  %clamped = call float @llvm.minnum.f32(float %above, float 1.0)
  ret float %clamped
}

; A negation between the two does not stop the back end, and it treats the other kinds of minimum alike.
define float @negated(float %x) {
  %above = call float @llvm.maximumnum.f32(float %x, float 2.0)
  %negated = fneg float %above
  %clamped = call float @llvm.maximumnum.f32(float %negated, float -4.0)
  ret float %clamped
}

; A bound on the difference from the floor could complete a fraction, so it is hidden.
define float @fraction(float %x) {
  %floor = call float @llvm.floor.f32(float %x)
  %difference = fsub float %x, %floor
  %bounded = call float @llvm.minnum.f32(float %difference, float 0.5)
  ret float %bounded
}

; One bound makes no pattern, and is left alone.
define float @rectified(float %a, float %b) {
  %difference = fsub float %a, %b
  %above = call float @llvm.maxnum.f32(float %difference, float 0.0)
  ret float %above
}

; A clamp of integers is right, and is left alone.
define i32 @integers(i32 %x) {
  %above = call i32 @llvm.smax.i32(i32 %x, i32 0)
  %clamped = call i32 @llvm.smin.i32(i32 %above, i32 255)
  ret i32 %clamped
}

; The back end makes a maximum of this choice, so the bound after it would complete a clamp.
define float @chosen(float %x) {
  %positive = fcmp ogt float %x, 0.0
  %above = select i1 %positive, float %x, float 0.0
  %clamped = call float @llvm.minnum.f32(float %above, float 4.0)
  ret float %clamped
}
