; The markers for `bf16`, which Rust has no primitive type for. LLVM picks each arch's instructions.

define linkonce_odr i16 @__rockernel_bf16_from_f32(float %value) alwaysinline {
  %narrow = fptrunc float %value to bfloat
  %bits = bitcast bfloat %narrow to i16
  ret i16 %bits
}

define linkonce_odr i16 @__rockernel_bf16_add(i16 %a.bits, i16 %b.bits) alwaysinline {
  %a = bitcast i16 %a.bits to bfloat
  %b = bitcast i16 %b.bits to bfloat
  %result = fadd bfloat %a, %b
  %bits = bitcast bfloat %result to i16
  ret i16 %bits
}

define linkonce_odr i16 @__rockernel_bf16_sub(i16 %a.bits, i16 %b.bits) alwaysinline {
  %a = bitcast i16 %a.bits to bfloat
  %b = bitcast i16 %b.bits to bfloat
  %result = fsub bfloat %a, %b
  %bits = bitcast bfloat %result to i16
  ret i16 %bits
}

define linkonce_odr i16 @__rockernel_bf16_mul(i16 %a.bits, i16 %b.bits) alwaysinline {
  %a = bitcast i16 %a.bits to bfloat
  %b = bitcast i16 %b.bits to bfloat
  %result = fmul bfloat %a, %b
  %bits = bitcast bfloat %result to i16
  ret i16 %bits
}
