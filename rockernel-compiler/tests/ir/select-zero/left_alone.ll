; The maximum is right for this one.
define float @positive_part(float %x) {
  %positive = fcmp ogt float %x, 0.0
  %result = select i1 %positive, float %x, float 0.0
  ret float %result
}

; `nsz` allows either zero.
define float @either_zero(float %x) {
  %negative = fcmp olt float %x, 0.0
  %result = select nsz i1 %negative, float %x, float 0.0
  ret float %result
}

; Neither becomes a minimum: one has no constant bound, and the other chooses a value that is not compared.
define void @no_minimum(float %x, float %y) {
  %less = fcmp olt float %x, %y
  %least = select i1 %less, float %x, float %y
  %negative = fcmp olt float %x, 0.0
  %other = select i1 %negative, float %y, float 0.0
  ret void
}
