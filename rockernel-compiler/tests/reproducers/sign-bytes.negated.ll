; The fault of sign-bytes.ll, in a word whose negation has been spread over its parts.
;
; All four bytes are 0xff, so the result is 1.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; input: c18750b8 ffffff7f
; expect: 1

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr <2 x i32>, ptr addrspace(1) %memory, i32 %lane
  %a = load i32, ptr addrspace(1) %own
  %b.at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load i32, ptr addrspace(1) %b.at
  %shifted = ashr i32 %a, 16
  %signs = and i32 %shifted, -65536
  %top = lshr i32 %b, 24
  %less_second = mul nsw i32 %top, -256
  %less_signs = sub i32 0, %signs
  %less_first = sub i32 0, %top
  %part = add i32 %less_signs, %less_first
  %negated = add i32 %part, %less_second
  store i32 %negated, ptr addrspace(1) %own
  ret void
}
