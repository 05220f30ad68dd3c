; target: sm_80

; NVIDIA multiplies each half of the right tile by itself.
declare [8 x float] @__rockernel_matrix_bf16([8 x i32], [8 x i32], [8 x float], i32)
