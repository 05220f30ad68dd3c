; A matrix instruction overwrites the registers of lanes that wait at the other side of a branch.
;
; `v_mfma` writes its result in every lane, whatever EXEC holds. The register allocator assumes that it keeps inactive
; lanes, and gives %words and %product the registers of their phi. Lane 0 must report the words that it has loaded.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; work-items: 64
; input: 1 2 3 4
; expect: _ _ _ _ 1 2 3 4

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) #0 {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %result = getelementptr i32, ptr addrspace(1) %own, i32 4
  %words = load volatile <4 x float>, ptr addrspace(1) %own
  %fails = icmp eq i32 %lane, 0
  br i1 %fails, label %report, label %multiply

multiply:
  %product = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float 1.0, float 1.0, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %fails_later = icmp eq i32 %lane, 1
  br i1 %fails_later, label %report, label %exit

report:
  %reported = phi <4 x float> [ %words, %entry ], [ %product, %multiply ]
  store <4 x float> %reported, ptr addrspace(1) %result
  call void @llvm.amdgcn.endpgm()
  unreachable

exit:
  ret void
}

attributes #0 = { "amdgpu-agpr-alloc"="0" }
