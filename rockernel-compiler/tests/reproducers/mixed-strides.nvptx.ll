; Two loads with one index are merged as neighbours, though their elements have different sizes.
;
; `getConstantOffsetComplexAddrs` in LoadStoreVectorizer.cpp uses the stride of the first `getelementptr` for both. With
; an index of 3 the loads are of bytes 12 and 4, and the merged one reads bytes 12 and 13. llvm-project#186671.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_80
; target: sm_80
; wrong-code: ld\.global\.v2\.b8

define ptx_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr i32, ptr addrspace(1) %memory, i32 %lane
  %narrow = load i16, ptr addrspace(1) %own
  %index = zext i16 %narrow to i64
  %first_at = getelementptr inbounds nuw [4 x i8], ptr addrspace(1) %memory, i64 %index
  %first = load i8, ptr addrspace(1) %first_at, align 4
  %byte_at = getelementptr inbounds nuw i8, ptr addrspace(1) %memory, i64 %index
  %second_at = getelementptr inbounds nuw i8, ptr addrspace(1) %byte_at, i64 1
  %second = load i8, ptr addrspace(1) %second_at
  %difference = sub i8 %first, %second
  %result = zext i8 %difference to i32
  store i32 %result, ptr addrspace(1) %own
  ret void
}
