; passes: veil-divisors, narrow-veils

; Nothing can be known of a read-only element, so the division gets its own divisor back.
define float @of_an_input(ptr %input, float %y, float %x) {
  %element = load float, ptr %input, !invariant.load !{}
  %sum = fadd float %y, %element
  %quotient = fdiv float %sum, %x
  ret float %quotient
}

; This load may yet be replaced with a zero that was stored.
define float @of_a_variable(ptr %variable, float %x) {
  %value = load float, ptr %variable
  %quotient = fdiv float %value, %x
  ret float %quotient
}
