; For NVIDIA: ptxas converts a float to an integer where a store takes only the low bits of its register.
;
;     add.rn.f64 %rd5, %rd4, 0d3FF0000000000000;
;     st.global.b32 [%rd3], %rd5;
;
; PTX lets a store name a register that is wider than its type, and then stores the low bits. With x = 0.0 the sum is
; 0x3ff0000000000000, so 0 must be stored. The machine code has `F2I.U32.F64.TRUNC` before the store, and stores 1.
;
; `ptxas -arch sm_90` of CUDA 13.0.88 shows it in `nvdisasm`, and the conformance test `low_word_of_a_double` on an
; H100.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_80
; target: sm_80
; wrong-code: st\.global\.b32\s+\[%rd\d+\], %rd\d+;

define ptx_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr double, ptr addrspace(1) %memory, i32 %lane
  %x = load double, ptr addrspace(1) %own
  %sum = fadd double %x, 1.0
  %bits = bitcast double %sum to i64
  %low = trunc i64 %bits to i32
  store i32 %low, ptr addrspace(1) %own
  ret void
}
