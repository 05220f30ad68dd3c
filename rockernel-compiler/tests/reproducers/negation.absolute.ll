; For NVIDIA: ptxas takes the absolute value of a 16-bit number in 32 bits, and does not wrap the result.
;
;     abs.s16 %rs2, %rs1;
;     cvt.s32.s16 %r2, %rs2;
;
; With a = -32768 the result must be -32768. The machine code extends first, and its `IABS` gives 32768. LLVM 23 writes
; `abs.s16` only where -32768 gives poison.
;
; `ptxas -arch sm_90` of CUDA 13.0.88 shows it in `nvdisasm`, and the conformance test `widen_absolute` on an H100.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_80
; target: sm_80
; wrong-code: \babs\.s16
; llvm: 22

define ptx_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr i32, ptr addrspace(1) %memory, i32 %lane
  %a = load i16, ptr addrspace(1) %own
  %magnitude = call i16 @llvm.abs.i16(i16 %a, i1 false)
  %wide = sext i16 %magnitude to i32
  store i32 %wide, ptr addrspace(1) %own
  ret void
}
