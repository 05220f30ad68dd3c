; target: gfx908

; CDNA 1 has only half the depth for `bf16`, so it multiplies twice.
declare [8 x float] @__rockernel_matrix_bf16([8 x i32], [8 x i32], [8 x float], i32)
