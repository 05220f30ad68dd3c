; A uniform `a < b || (a == b && !flag)` holds for a true flag from another block, if some lanes do not run.
;
; The fault is that of borrow-chain.ll. Here no exclusive or of two flags is needed: negating the lane mask of a
; comparison of floats sets the bits of the inactive lanes. `x` is positive and `a` is `b`, so the result is 9.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; input: 5 0 5 0 3f800000
; expect: _ _ _ _ _ 9 3

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
start:
  %pair = load <2 x i64>, ptr addrspace(1) %memory
  %a = extractelement <2 x i64> %pair, i32 0
  %b = extractelement <2 x i64> %pair, i32 1
  %x_at = getelementptr i32, ptr addrspace(1) %memory, i32 4
  %x = load float, ptr addrspace(1) %x_at
  %is_positive = fcmp ogt float %x, 0.0
  %sign = select i1 %is_positive, i32 3, i32 8
  %sign_at = getelementptr i32, ptr addrspace(1) %memory, i32 6
  store i32 %sign, ptr addrspace(1) %sign_at
  %is_empty = icmp eq i64 %a, 0
  br i1 %is_empty, label %end, label %compare

compare:
  %flag = xor i1 %is_positive, true
  %less = icmp ult i64 %a, %b
  %same = icmp eq i64 %a, %b
  %tie = select i1 %same, i1 %flag, i1 false
  %before = select i1 %less, i1 true, i1 %tie
  %result = select i1 %before, i32 7, i32 9
  %result_at = getelementptr i32, ptr addrspace(1) %memory, i32 5
  store i32 %result, ptr addrspace(1) %result_at
  br label %end

end:
  ret void
}
