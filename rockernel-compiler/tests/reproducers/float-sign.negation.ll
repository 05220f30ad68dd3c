; NVPTX's `fneg` need not flip the sign of a NaN, though LLVM's reference says that it changes just that bit.
;
; NVPTXInstrInfo.td selects `neg.f64`, whose result for a NaN is any NaN. An H100 leaves 0x7fffffffffffffff as it is,
; and the right result is 0xffffffffffffffff. The conformance test `negated_bits` shows it. llvm-project#219089.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_80
; target: sm_80
; wrong-code: \bneg\.f64

define ptx_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr double, ptr addrspace(1) %memory, i32 %lane
  %x = load double, ptr addrspace(1) %own
  %negated = fneg double %x
  %bits = bitcast double %negated to i64
  store i64 %bits, ptr addrspace(1) %own
  ret void
}
