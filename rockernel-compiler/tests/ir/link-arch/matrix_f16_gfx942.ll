; target: gfx942

; The later CDNAs take two words of each lane, and give four sums.
declare [8 x float] @__rockernel_matrix_f16([8 x i32], [8 x i32], [8 x float], i32)
