; Markers for every NVIDIA arch.

; barrier.sync and not bar.sync, which is undefined unless the whole warp runs it together.
define linkonce_odr void @__rockernel_barrier() alwaysinline convergent nounwind {
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  ret void
}

; Never trap, which leaves the context unusable.
define linkonce_odr void @__rockernel_end_wave() alwaysinline convergent noreturn nounwind {
  call void @llvm.nvvm.exit()
  unreachable
}

define linkonce_odr void @__rockernel_wave_barrier(i64 %lanes) alwaysinline convergent nounwind {
  %narrow = trunc i64 %lanes to i32
  call void @llvm.nvvm.bar.warp.sync(i32 %narrow)
  ret void
}

; From sm_80. The widest form bypasses the L1 cache, as the data goes to shared memory anyway.
define linkonce_odr void @__rockernel_copy_async(ptr %from, ptr %to, i32 %bytes) alwaysinline nounwind {
  %global = addrspacecast ptr %from to ptr addrspace(1)
  %shared = addrspacecast ptr %to to ptr addrspace(3)
  switch i32 %bytes, label %sixteen [i32 4, label %four i32 8, label %eight]
four:
  call void @llvm.nvvm.cp.async.ca.shared.global.4(ptr addrspace(3) %shared, ptr addrspace(1) %global)
  ret void
eight:
  call void @llvm.nvvm.cp.async.ca.shared.global.8(ptr addrspace(3) %shared, ptr addrspace(1) %global)
  ret void
sixteen:
  call void @llvm.nvvm.cp.async.cg.shared.global.16(ptr addrspace(3) %shared, ptr addrspace(1) %global)
  ret void
}
