; Markers for every AMD arch.

; s_barrier orders no memory accesses by itself.
define linkonce_odr void @__rockernel_barrier() alwaysinline convergent nounwind {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}

; Never s_trap, on which ROCm 6 aborts the process.
define linkonce_odr void @__rockernel_end_wave() alwaysinline convergent noreturn nounwind {
  call void @llvm.amdgcn.endpgm()
  unreachable
}

; A wave's accesses stay in order by themselves, so this binds only the compiler.
define linkonce_odr void @__rockernel_wave_barrier(i64 %lanes) alwaysinline convergent nounwind {
  fence syncscope("wavefront") release
  call void @llvm.amdgcn.wave.barrier()
  fence syncscope("wavefront") acquire
  ret void
}

@__rockernel_votes_lds = internal addrspace(3) global [32 x i8] undef, align 16

define linkonce_odr ptr @__rockernel_votes() alwaysinline nounwind {
  ret ptr addrspacecast (ptr addrspace(3) @__rockernel_votes_lds to ptr)
}
