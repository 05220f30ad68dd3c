; Every user of a widened float gets it through the cover.
define double @widened(float %x, ptr %out) {
  %wide = fpext float %x to double
  store double %wide, ptr %out
  %negative = fcmp olt float %x, 0.0
  %result = select i1 %negative, double 0.0, double %wide
  ret double %result
}

; Narrowing is covered too, and so are vectors.
define <2 x half> @narrowed(<2 x float> %x) {
  %narrow = fptrunc <2 x float> %x to <2 x half>
  ret <2 x half> %narrow
}

; An integer has only one zero, so its conversion stays as it is.
define float @of_an_integer(i32 %x) {
  %converted = sitofp i32 %x to float
  ret float %converted
}

; The cover of the operand keeps the conversion from moving into the arms.
define half @of_a_choice(i1 %flag, float %x) {
  %chosen = select i1 %flag, float %x, float 0.0
  %narrow = fptrunc float %chosen to half
  ret half %narrow
}
