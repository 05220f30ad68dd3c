; target: sm_90

; A signed `i1` that is set is -1, so the result is chosen from -1.0 and 0.0.
define bfloat @signed(i1 %flag) {
  %converted = sitofp i1 %flag to bfloat
  ret bfloat %converted
}

; The back end is right for other signs, sources and results.
define void @others(i1 %flag, i8 %byte) {
  %unsigned = uitofp i1 %flag to bfloat
  %of_a_byte = sitofp i8 %byte to bfloat
  %to_half = sitofp i1 %flag to half
  ret void
}
