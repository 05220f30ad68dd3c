; Before gfx11, `llvm.fptosi.sat.i16.f32` gives 32767 for every float in range. Its pattern in VOP3PInstructions.td
; has `v_med3_i32` clamp to 0x8000 where it means -32768. The combiner makes the same node of a clamped `fptosi`.
; llvm-project#211703 mends it after LLVM 23.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; The floats are -3.5 and 1e9.
; input: c0600000 4e6e6b28
; expect: _ _ fffffffd 7ffffffd fffffffd

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %floats = load <2 x float>, ptr addrspace(1) %memory
  %x = extractelement <2 x float> %floats, i32 0

  %short = call i16 @llvm.fptosi.sat.i16.f32(float %x)
  %extended = sext i16 %short to i32
  %scalar = getelementptr i32, ptr addrspace(1) %memory, i32 2
  store volatile i32 %extended, ptr addrspace(1) %scalar

  %shorts = call <2 x i16> @llvm.fptosi.sat.v2i16.v2f32(<2 x float> %floats)
  %vector = getelementptr i32, ptr addrspace(1) %memory, i32 3
  store volatile <2 x i16> %shorts, ptr addrspace(1) %vector

  %word = fptosi float %x to i32
  %below = call i32 @llvm.smin.i32(i32 %word, i32 32767)
  %within = call i32 @llvm.smax.i32(i32 %below, i32 -32768)
  %clamped = getelementptr i32, ptr addrspace(1) %memory, i32 4
  store volatile i32 %within, ptr addrspace(1) %clamped
  ret void
}
