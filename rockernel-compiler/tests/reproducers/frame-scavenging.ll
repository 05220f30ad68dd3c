; An access to a stack slot ends the build if every scalar register is in use at that place.
;
; `SIRegisterInfo::eliminateFrameIndex` needs one for an offset that the instruction cannot hold, and has no way out
; for an access that also has a vector address, nor for scalar arithmetic on the slot's address.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; wrong-error: Cannot scavenge register in FI elimination

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %first = alloca [2000 x i32], addrspace(5)
  %second = alloca [2000 x i32], addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %in_first = getelementptr i32, ptr addrspace(5) %first, i32 %lane
  store volatile i32 0, ptr addrspace(5) %in_first
  %all = call { <32 x i32>, <32 x i32>, <32 x i32>, <4 x i32>, <2 x i32>, i64 } asm sideeffect "", "={s[0:31]},={s[32:63]},={s[64:95]},={s[96:99]},={s[100:101]},={vcc}"()
  %own = getelementptr inbounds nuw i32, ptr addrspace(5) %second, i32 %lane
  store volatile i32 1, ptr addrspace(5) %own
  %a = extractvalue { <32 x i32>, <32 x i32>, <32 x i32>, <4 x i32>, <2 x i32>, i64 } %all, 0
  %b = extractvalue { <32 x i32>, <32 x i32>, <32 x i32>, <4 x i32>, <2 x i32>, i64 } %all, 1
  %c = extractvalue { <32 x i32>, <32 x i32>, <32 x i32>, <4 x i32>, <2 x i32>, i64 } %all, 2
  %d = extractvalue { <32 x i32>, <32 x i32>, <32 x i32>, <4 x i32>, <2 x i32>, i64 } %all, 3
  %e = extractvalue { <32 x i32>, <32 x i32>, <32 x i32>, <4 x i32>, <2 x i32>, i64 } %all, 4
  %f = extractvalue { <32 x i32>, <32 x i32>, <32 x i32>, <4 x i32>, <2 x i32>, i64 } %all, 5
  call void asm sideeffect "", "{s[0:31]},{s[32:63]},{s[64:95]},{s[96:99]},{s[100:101]},{vcc}"(<32 x i32> %a, <32 x i32> %b, <32 x i32> %c, <4 x i32> %d, <2 x i32> %e, i64 %f)
  ret void
}
