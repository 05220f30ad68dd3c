; One element is converted from a constant, which the back end folds once it has taken the vector apart.
define <2 x float> @partly_constant(i32 %count, <2 x float> %x) {
  %counts = insertelement <2 x i32> <i32 0, i32 poison>, i32 %count, i64 1
  %converted = uitofp <2 x i32> %counts to <2 x float>
  %difference = fsub <2 x float> %converted, %x
  ret <2 x float> %difference
}

; No element of this product is a constant, so the difference is left alone.
define <2 x float> @scaled(float %y, <2 x float> %x) {
  %first = insertelement <2 x float> poison, float %y, i64 0
  %both = shufflevector <2 x float> %first, <2 x float> poison, <2 x i32> zeroinitializer
  %product = fmul <2 x float> %both, <float 2.0, float 3.0>
  %difference = fsub <2 x float> %product, %x
  ret <2 x float> %difference
}
