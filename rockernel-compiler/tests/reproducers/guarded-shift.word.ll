; NVPTX drops the test of a 64-bit number whose low word is the amount of a 32-bit shift.
;
; `PerformSELECTShiftCombine` in NVPTXISelLowering.cpp looks through the `trunc`, and leaves the test to `shr.u32`. With
; %x = 1 and %amount = 2^32 the result is 1, and the right one is 0. llvm-project#201165.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_80
; target: sm_80
; missing-code: \bsetp\.\w+\.u64

define ptx_kernel void @reproducer(ptr addrspace(1) %memory, i32 %x, i64 %amount) {
  %fits = icmp ult i64 %amount, 32
  %narrow = trunc i64 %amount to i32
  %shifted = lshr i32 %x, %narrow
  %result = select i1 %fits, i32 %shifted, i32 0
  store i32 %result, ptr addrspace(1) %memory
  ret void
}
