; target: gfx900

; An arch without matrix cores gets a loop over the rows, which is not unrolled.
declare [8 x float] @__rockernel_matrix_f16([8 x i32], [8 x i32], [8 x float], i32)
