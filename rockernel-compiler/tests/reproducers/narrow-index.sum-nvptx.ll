; Two loads are taken for one, since their distance in bytes wraps in the width of their indices.
;
; `getConstantOffsetComplexAddrs` in LoadStoreVectorizer.cpp multiplies the difference of the indices by the stride in
; 32 bits. Here that is 2^30 times 4. So the second load is dropped, and the result is always 0. llvm-project#223500.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_80
; target: sm_80
; wrong-code: st\.global\.b32\s+\[%rd\d+\], 0;

define ptx_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr i32, ptr addrspace(1) %memory, i32 %lane
  %place = load i32, ptr addrspace(1) %own
  %start = load i32, ptr addrspace(1) %memory
  %near = add i32 %place, %start
  %far = add nuw i32 %near, 1073741824
  %first_index = zext i32 %near to i64
  %second_index = zext i32 %far to i64
  %first_at = getelementptr inbounds nuw i32, ptr addrspace(1) %memory, i64 %first_index
  %first = load i32, ptr addrspace(1) %first_at
  %second_at = getelementptr inbounds nuw i32, ptr addrspace(1) %memory, i64 %second_index
  %second = load i32, ptr addrspace(1) %second_at
  %difference = sub i32 %first, %second
  store i32 %difference, ptr addrspace(1) %own
  ret void
}
