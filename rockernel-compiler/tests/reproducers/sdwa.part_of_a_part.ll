; The upper half of `a >> 16`, which is all copies of the sign, is read as the upper half of `a`.
;
; `combineSdwaSel` in SIPeepholeSDWA.cpp merges a selection of `WORD_1` with another of `WORD_1` as if they were one.
; The pass must meet the second shift before the first, so their blocks are in that order. 0xffff + 1 must be 0x10000.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; input: 80011234 1 1
; expect: _ _ _ ffff8000 10000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load i32, ptr addrspace(1) %own
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load i32, ptr addrspace(1) %b_at
  %count_at = getelementptr i32, ptr addrspace(1) %memory, i32 2
  %count = load i32, ptr addrspace(1) %count_at
  %has_any = icmp ne i32 %count, 0
  br i1 %has_any, label %first, label %done

second:
  %signs = lshr i32 %shifted, 16
  %sum = add i32 %signs, %b
  %sum_at = getelementptr i32, ptr addrspace(1) %own, i32 4
  store i32 %sum, ptr addrspace(1) %sum_at
  br label %done

first:
  %shifted = ashr i32 %a, 16
  %flipped = xor i32 %shifted, %b
  %flipped_at = getelementptr i32, ptr addrspace(1) %own, i32 3
  store i32 %flipped, ptr addrspace(1) %flipped_at
  %has_few = icmp ult i32 %count, 5
  br i1 %has_few, label %second, label %done

done:
  ret void
}
