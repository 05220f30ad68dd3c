; target: gfx1200

; RDNA 4 takes four words of each lane.
declare [8 x float] @__rockernel_matrix_bf16([8 x i32], [8 x i32], [8 x float], i32)
