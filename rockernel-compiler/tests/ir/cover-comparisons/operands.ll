; The compared value is covered, and the chosen one is not.
define float @with_zero(float %x) {
  %negative = fcmp olt float %x, 0.0
  %result = select i1 %negative, float 0.0, float %x
  ret float %result
}

; Either variable may yet become zero. One cover is enough.
define i1 @variables(double %x, double %y) {
  %less = fcmp ule double %x, %y
  ret i1 %less
}

; The cover goes under a widening, and never on a constant.
define i1 @widened(half %x) {
  %zero = fpext half 0.0 to float
  %wide = fpext half %x to float
  %positive = fcmp olt float %zero, %wide
  ret i1 %positive
}

; These are left alone: another bound, a test for equality, and two constants.
define void @left_alone(float %x) {
  %small = fcmp olt float %x, 1.0
  %is_zero = fcmp oeq float %x, 0.0
  %zero = fpext half 0.0 to float
  %known = fcmp ole float %zero, 0.0
  ret void
}
