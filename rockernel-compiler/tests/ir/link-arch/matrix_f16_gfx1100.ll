; target: gfx1100

; RDNA 3 multiplies all eight words of each lane at once.
declare [8 x float] @__rockernel_matrix_f16([8 x i32], [8 x i32], [8 x float], i32)
