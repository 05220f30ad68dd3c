; The product is hidden from its rounding.
define half @product(float %a, float %b) {
  %product = fmul float %a, %b
  %rounded = fptrunc float %product to half
  ret half %rounded
}

; The sign of this zero does not matter, so it is left alone.
define half @fast(float %a, float %b) {
  %product = fmul nsz float %a, %b
  %rounded = fptrunc float %product to half
  ret half %rounded
}

; A load is no product, and is left alone.
define half @loaded(ptr %address) {
  %value = load float, ptr %address
  %rounded = fptrunc float %value to half
  ret half %rounded
}

; No instruction merges a product with this rounding, so it is left alone.
define float @double(double %a, double %b) {
  %product = fmul double %a, %b
  %rounded = fptrunc double %product to float
  ret float %rounded
}
