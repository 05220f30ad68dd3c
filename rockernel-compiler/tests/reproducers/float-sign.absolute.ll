; NVPTX's `llvm.fabs` need not clear the sign of a NaN, though the optimiser relies on that.
;
; NVPTXInstrInfo.td selects `abs.f64`, whose result for a NaN is any NaN. An H100 leaves 0xffffffffffffffff as it is, so
; %exponent is 4095, and the right one is 2047. The conformance test `exponent_of_absolute` shows it.
; llvm-project#219089.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_80
; target: sm_80
; wrong-code: \babs\.f64

define ptx_kernel void @reproducer(ptr addrspace(1) %memory, ptr addrspace(1) %flags) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr double, ptr addrspace(1) %memory, i32 %lane
  %x = load double, ptr addrspace(1) %own
  %magnitude = call double @llvm.fabs.f64(double %x)
  %bits = bitcast double %magnitude to i64
  %exponent = lshr i64 %bits, 52
  store i64 %exponent, ptr addrspace(1) %own
  %small = fcmp olt double %magnitude, 1.0
  %flag = zext i1 %small to i32
  store i32 %flag, ptr addrspace(1) %flags
  ret void
}
