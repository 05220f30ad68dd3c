; target: gfx942
; passes: link-arch, optimize

; The markers are inlined, so the branch for RDNA goes, and the wave size is 64.
define i32 @lanes() {
start:
  %version = call i32 @__rockernel_arch_version()
  %is_rdna = icmp uge i32 %version, 4096
  br i1 %is_rdna, label %rdna, label %end
rdna:
  call void @only_for_rdna()
  br label %end
end:
  %size = call i32 @__rockernel_wave_size()
  ret i32 %size
}

declare i32 @__rockernel_arch_version()
declare i32 @__rockernel_wave_size()
declare void @only_for_rdna()
