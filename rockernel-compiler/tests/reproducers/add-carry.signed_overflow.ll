; A uniform flag of a signed overflow is subtracted although it is false, if some lanes do not run.
;
; The flag is expanded to an exclusive or of two lane masks, of which one has only the bits of the active lanes.
; `S_SUB_CO_PSEUDO` then takes its borrow from the whole mask. Zero less one does not overflow, so the result is 5.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; llvm: 23
; target: gfx942
; input: 1 0 5
; expect: _ _ _ 5

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %y = load i64, ptr addrspace(1) %memory
  %x.at = getelementptr i32, ptr addrspace(1) %memory, i32 2
  %x = load i32, ptr addrspace(1) %x.at
  %difference = call { i64, i1 } @llvm.ssub.with.overflow.i64(i64 0, i64 %y)
  %overflows = extractvalue { i64, i1 } %difference, 1
  %borrow = sext i1 %overflows to i32
  %result = add i32 %borrow, %x
  %result.at = getelementptr i32, ptr addrspace(1) %memory, i32 3
  store i32 %result, ptr addrspace(1) %result.at
  ret void
}
