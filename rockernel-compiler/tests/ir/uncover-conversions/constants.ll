; What is computed from a covered constant is folded, so that the later workarounds see the zero.
define float @converted(float %x) {
  %covered = call float @llvm.arithmetic.fence.f32(float 0.0)
  %bits = bitcast float %covered to i32
  %zero = uitofp i32 %bits to float
  %difference = fsub float %zero, %x
  ret float %difference
}

; So is a branch on one.
define float @branched(float %x) {
start:
  %covered = call float @llvm.arithmetic.fence.f32(float 1.0)
  %is_negative = fcmp olt float %covered, 0.0
  br i1 %is_negative, label %negative, label %end

negative:
  br label %end

end:
  %chosen = phi float [ %x, %negative ], [ 0.0, %start ]
  ret float %chosen
}
