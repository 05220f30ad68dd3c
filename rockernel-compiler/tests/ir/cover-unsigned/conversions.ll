; Only the conversion whose operand may have its top bit set is covered.
define float @sum(i64 %x) {
  %any = uitofp i64 %x to float
  %small = uitofp nneg i64 %x to float
  %signed = sitofp i64 %x to float
  %first = fadd float %any, %small
  %second = fadd float %first, %signed
  ret float %second
}
