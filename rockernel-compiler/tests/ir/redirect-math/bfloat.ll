declare i16 @__rockernel_bf16_add(i16, i16)

; The one marker for `bf16` that is used gets its body.
define i16 @sum(i16 %a, i16 %b) {
  %sum = call i16 @__rockernel_bf16_add(i16 %a, i16 %b)
  ret i16 %sum
}
