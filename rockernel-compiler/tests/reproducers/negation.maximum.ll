; For NVIDIA: ptxas drops a negation when it merges two maxima into one instruction.
;
;     neg.s32 %r5, %r2;
;     max.s32 %r6, %r3, %r5;
;     max.s32 %r7, %r6, %r4;
;
; With a = -41, b = 1 and c = 0 the result must be 41. The machine code is one `VIMNMX3` of a, b and c, and gives 1. The
; negation must be the second operand. pytorch/pytorch#190973 has the same fault on sm_100.
;
; `ptxas -arch sm_90` of CUDA 13.0.88 shows it in `nvdisasm`, and the conformance test `greatest_with_negated` on an
; H100.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_90
; target: sm_90
; wrong-code: \bneg\.s32

define ptx_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr [4 x i32], ptr addrspace(1) %memory, i32 %lane
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %c_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  %a = load i32, ptr addrspace(1) %own
  %b = load i32, ptr addrspace(1) %b_at
  %c = load i32, ptr addrspace(1) %c_at
  %negated = sub i32 0, %a
  %greater = call i32 @llvm.smax.i32(i32 %b, i32 %negated)
  %greatest = call i32 @llvm.smax.i32(i32 %greater, i32 %c)
  store i32 %greatest, ptr addrspace(1) %own
  ret void
}
