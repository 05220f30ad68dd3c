; A constant is taken out of an 8-bit index as if the index could not wrap.
;
; `CanTraceInto` in SeparateConstOffsetFromGEP.cpp takes the index of an `inbounds` address for non-negative, and so
; `sext(i + 100)` for `sext(i) + 100`. With an offset of 29 the index is -127, which is word 1 of memory, and the code
; reads word 257. llvm-project#183402.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_80
; target: sm_80
; llvm: 22
; wrong-code: ld\.global\.b32\s+%r\d+, \[%rd\d+\+912\]

define ptx_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr i32, ptr addrspace(1) %memory, i32 %lane
  %middle = getelementptr inbounds i32, ptr addrspace(1) %memory, i64 128
  %offset = load i8, ptr addrspace(1) %own
  %wrapped = add i8 %offset, 100
  %index = sext i8 %wrapped to i64
  %element_at = getelementptr inbounds i32, ptr addrspace(1) %middle, i64 %index
  %element = load i32, ptr addrspace(1) %element_at
  store i32 %element, ptr addrspace(1) %own
  ret void
}
