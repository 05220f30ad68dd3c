; Both comparisons that put NaN with "equal" lose sight of their constant.
define i1 @with_a_constant(float %x, float %y) {
  %differs = fcmp one float %x, 10.0
  %is_equal = fcmp ueq float %y, 10.0
  %both = and i1 %differs, %is_equal
  ret i1 %both
}

; The back end does not replace a zero, so this is left alone.
define i1 @with_zero(float %x) {
  %differs = fcmp one float %x, 0.0
  ret i1 %differs
}

; A comparison of variables is left alone.
define i1 @with_a_variable(float %x, float %y) {
  %differs = fcmp one float %x, %y
  ret i1 %differs
}

; This one fails only for a true equal, and is left alone.
define i1 @unordered(float %x) {
  %differs = fcmp une float %x, 10.0
  ret i1 %differs
}
