; The dividend may yet become zero, so the divisor is veiled.
define double @variables(double %y, double %x) {
  %quotient = fdiv double %y, %x
  ret double %quotient
}

; Neither of these can be zero divided by a variable.
define void @left_alone(float %x) {
  %reciprocal = fdiv float 1.0, %x
  %third = fdiv float %x, 3.0
  ret void
}
