; target: gfx90a

; The version is 0x90a, and a wave has 64 lanes.
declare i32 @__rockernel_arch_version()
declare i32 @__rockernel_wave_size()
