; NVPTX gives the wrong sign to a shift into the sign bit that is marked `nsw` and then extended.
;
; `combineMulWide` in NVPTXISelLowering.cpp multiplies by 1 << 31, which `mul.wide.s32` reads as negative. With %x = -1
; the result is 2^31, and the right one is -2^31. llvm-project#200924.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_80
; target: sm_80
; wrong-code: mul\.wide\.s32\s+%rd\d+, %r\d+, -2147483648;

define ptx_kernel void @reproducer(ptr addrspace(1) %memory, i32 %x) {
  %shifted = shl nsw i32 %x, 31
  %wide = sext i32 %shifted to i64
  store i64 %wide, ptr addrspace(1) %memory
  ret void
}
