; target: sm_80

; The version is 80, and a wave has 32 lanes.
declare i32 @__rockernel_arch_version()
declare i32 @__rockernel_wave_size()
