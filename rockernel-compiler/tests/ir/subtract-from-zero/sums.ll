; The difference is hidden from its user.
define float @difference(float %x, float %y) {
  %difference = fsub float 0.0, %x
  %quotient = fdiv float %y, %difference
  ret float %quotient
}

; The back end can make such a difference of a multiply-add, so that is hidden too.
define float @fused(float %x) {
  %sum = call float @llvm.fma.f32(float %x, float -1.0, float 0.0)
  ret float %sum
}

; So is one whose zero appears once a select is resolved.
define float @selected(float %x, float %y, i1 %choice) {
  %minuend = select i1 %choice, float 0.0, float %y
  %difference = fsub float %minuend, %x
  ret float %difference
}

; The back end's own conversion is the user of this one, so the zero is hidden instead.
define bfloat @narrow(bfloat %x) {
  %difference = fsub bfloat 0.0, %x
  ret bfloat %difference
}

; This is a true negation, and is left alone.
define float @from_negative_zero(float %x) {
  %difference = fsub float -0.0, %x
  ret float %difference
}

; The sign of this zero does not matter, so it is left alone.
define float @fast(float %x) {
  %difference = fsub nsz float 0.0, %x
  ret float %difference
}
