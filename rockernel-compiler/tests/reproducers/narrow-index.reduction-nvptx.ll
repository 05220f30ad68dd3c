; An address is computed from another as if an 8-bit index could not wrap.
;
; StraightLineStrengthReduce.cpp takes `sext(i + 100)` for `sext(i) + 100`. With an offset of 29 the second index is
; -127, which is word 1 of memory, and the code reads word 257. llvm-project#204278.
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
  %first_index = sext i8 %offset to i64
  %second_index = sext i8 %wrapped to i64
  %first_at = getelementptr i32, ptr addrspace(1) %middle, i64 %first_index
  %first = load i32, ptr addrspace(1) %first_at
  %second_at = getelementptr i32, ptr addrspace(1) %middle, i64 %second_index
  %second = load i32, ptr addrspace(1) %second_at
  %difference = sub i32 %first, %second
  store i32 %difference, ptr addrspace(1) %own
  ret void
}
