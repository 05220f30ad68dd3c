; An addition reports an overflow that belongs to an earlier addition.
;
; `performAddCarrySubCarryCombine` in SIISelLowering.cpp turns `uaddo_carry (add x, y), 0, carry` into `uaddo_carry x,
; y, carry`, whose carry out differs. Here the `add` is the upper word of the product. -1 * -1 + 5 is 6, and the last
; addition does not overflow.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; llvm: 22
; input: ffffffff ffffffff ffffffff ffffffff 5
; expect: _ _ _ _ _ 6 0 0

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load i64, ptr addrspace(1) %own, align 4
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  %b = load i64, ptr addrspace(1) %b_at, align 4
  %c_at = getelementptr i32, ptr addrspace(1) %own, i32 4
  %c = load i32, ptr addrspace(1) %c_at
  %product = mul i64 %a, %b
  %wide = zext i32 %c to i64
  %both = call { i64, i1 } @llvm.uadd.with.overflow.i64(i64 %product, i64 %wide)
  %sum = extractvalue { i64, i1 } %both, 0
  %overflows = extractvalue { i64, i1 } %both, 1
  %flag = zext i1 %overflows to i32
  %sum_at = getelementptr i32, ptr addrspace(1) %own, i32 5
  store i64 %sum, ptr addrspace(1) %sum_at, align 4
  %flag_at = getelementptr i32, ptr addrspace(1) %own, i32 7
  store i32 %flag, ptr addrspace(1) %flag_at
  ret void
}
