; target: sm_80

; Arithmetic may give any NaN, so these stay.
define float @only_computed_with(float %x, float %y) {
  %negated = fneg float %x
  %magnitude = call float @llvm.fabs.f32(float %y)
  %root = call float @llvm.sqrt.f32(float %magnitude)
  %product = fmul float %negated, %root
  ret float %product
}

; So does one that goes round a loop and is only compared.
define void @only_compared(float %start, float %limit) {
entry:
  br label %loop

loop:
  %x = phi float [ %start, %entry ], [ %negated, %loop ]
  %negated = fneg float %x
  %less = fcmp olt float %negated, %limit
  br i1 %less, label %loop, label %done

done:
  ret void
}
