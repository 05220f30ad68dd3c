; The SLP vectorizer narrows the operands of `uitofp` as if they were signed, and still converts them as unsigned.
;
; `computeMinimumValueSizes` keeps only as many bits as a sign extension needs. So -1 as a `u64` becomes 2^32, not 2^64.
;
; opt: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -passes=slp-vectorizer
; target: gfx942
; passes: cover-unsigned, optimize, uncover-conversions
; input: ffffffff
; expect: _ 5f800000 5f800000 5f800000 5f800000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %from0 = getelementptr i8, ptr addrspace(1) %own, i32 0
  %byte0 = load i8, ptr addrspace(1) %from0
  %long0 = sext i8 %byte0 to i64
  %float0 = uitofp i64 %long0 to float
  %to0 = getelementptr float, ptr addrspace(1) %own, i32 1
  store float %float0, ptr addrspace(1) %to0
  %from1 = getelementptr i8, ptr addrspace(1) %own, i32 1
  %byte1 = load i8, ptr addrspace(1) %from1
  %long1 = sext i8 %byte1 to i64
  %float1 = uitofp i64 %long1 to float
  %to1 = getelementptr float, ptr addrspace(1) %own, i32 2
  store float %float1, ptr addrspace(1) %to1
  %from2 = getelementptr i8, ptr addrspace(1) %own, i32 2
  %byte2 = load i8, ptr addrspace(1) %from2
  %long2 = sext i8 %byte2 to i64
  %float2 = uitofp i64 %long2 to float
  %to2 = getelementptr float, ptr addrspace(1) %own, i32 3
  store float %float2, ptr addrspace(1) %to2
  %from3 = getelementptr i8, ptr addrspace(1) %own, i32 3
  %byte3 = load i8, ptr addrspace(1) %from3
  %long3 = sext i8 %byte3 to i64
  %float3 = uitofp i64 %long3 to float
  %to3 = getelementptr float, ptr addrspace(1) %own, i32 4
  store float %float3, ptr addrspace(1) %to3
  ret void
}
