; NVPTX drops the test of a 64-bit shift amount, and shifts by the amount's low word.
;
; `PerformSELECTShiftCombine` in NVPTXISelLowering.cpp leaves the test to `shl.b64`, which takes only 32 bits of the
; amount. With %x = 1 and %amount = 2^32 the result is 1, and the right one is 0. llvm-project#201165.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_80
; target: sm_80
; missing-code: \bsetp\.\w+\.u64

define ptx_kernel void @reproducer(ptr addrspace(1) %memory, i64 %x, i64 %amount) {
  %fits = icmp ult i64 %amount, 64
  %shifted = shl i64 %x, %amount
  %result = select i1 %fits, i64 %shifted, i64 0
  store i64 %result, ptr addrspace(1) %memory
  ret void
}
