; target: gfx1100

; The version is 0x1100, and a wave has 32 lanes.
declare i32 @__rockernel_arch_version()
declare i32 @__rockernel_wave_size()
