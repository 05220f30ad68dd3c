; Two loads are taken for one, since their distance in bytes wraps in the width of their indices.
;
; `getConstantOffsetComplexAddrs` in LoadStoreVectorizer.cpp multiplies the difference of the indices by the stride in 8
; bits. Here that is 64 times 128. So the second load is dropped, and the result is always 0. llvm-project#223500.
;
; llc: -O3 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; input: 00000700
; expect: 00000700

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %memory, i32 %lane
  %place = load i8, ptr addrspace(1) %own
  %start = load i8, ptr addrspace(1) %memory
  %near = add i8 %place, %start
  %far = add nuw i8 %near, 64
  %first_index = zext i8 %near to i64
  %second_index = zext i8 %far to i64
  %first_at = getelementptr inbounds nuw [128 x i8], ptr addrspace(1) %memory, i64 %first_index
  %first = load i32, ptr addrspace(1) %first_at
  %second_at = getelementptr inbounds nuw [128 x i8], ptr addrspace(1) %memory, i64 %second_index
  %second = load i32, ptr addrspace(1) %second_at
  %difference = sub i32 %first, %second
  store i32 %difference, ptr addrspace(1) %own
  ret void
}
