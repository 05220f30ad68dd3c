; For -0.0 this is 0.0, and the minimum is -0.0.
define float @negative_part(float %x) {
  %negative = fcmp olt float %x, 0.0
  %result = select i1 %negative, float %x, float 0.0
  ret float %result
}

; For -0.0 this is -0.0, and the maximum is 0.0.
define double @zero_if_negative(double %x) {
  %negative = fcmp olt double %x, 0.0
  %result = select i1 %negative, double 0.0, double %x
  ret double %result
}

; For 0.0 this is -0.0, and the maximum is 0.0.
define <2 x half> @positive_or_minus_zero(<2 x half> %x) {
  %positive = fcmp ogt <2 x half> %x, zeroinitializer
  %result = select <2 x i1> %positive, <2 x half> %x, <2 x half> splat (half -0.0)
  ret <2 x half> %result
}

; The back end merges the two conversions, and then chooses what it compares.
define float @computed_twice(double %x) {
  %compared = fptrunc double %x to float
  %chosen = fptrunc double %x to float
  %negative = fcmp olt float %compared, 0.0
  %result = select i1 %negative, float %chosen, float 0.0
  ret float %result
}

; With any other bound, the back end may change a zero in the operand.
define float @at_most_one(float %x) {
  %small = fcmp olt float %x, 1.0
  %result = select i1 %small, float %x, float 1.0
  ret float %result
}
