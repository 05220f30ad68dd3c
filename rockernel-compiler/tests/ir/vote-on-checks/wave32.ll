@table = internal addrspace(4) constant [4 x i8] c"text"

; The wave votes on each part of the condition. The jump passes the first failed lane's values, apart from those that
; are zero or poison. The report gets the workgroup's position from there too.
define amdgpu_kernel void @check(ptr %header, i32 %i, i32 %len, i1 %also) {
  %in_bounds = icmp ult i32 %i, %len
  %passes = and i1 %in_bounds, %also
  %index = zext i32 %i to i64
  call void @__rockernel_check(i1 %passes, ptr %header, i32 0, ptr addrspacecast (ptr addrspace(4) @table to ptr), i32 9, i64 %index, i64 poison, i64 poison, i64 poison)
  ret void
}

define void @__rockernel_panic_site(ptr %header, i32 %origin, ptr %table, i32 %offset, i64 %value0, i64 %value1, i64 %value2, i64 %value3) noinline noreturn {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  store volatile i32 %group, ptr %header
  store volatile i64 %value0, ptr %header
  call void @llvm.amdgcn.endpgm()
  unreachable
}

declare void @__rockernel_check(i1, ptr, i32, ptr, i32, i64, i64, i64, i64)
