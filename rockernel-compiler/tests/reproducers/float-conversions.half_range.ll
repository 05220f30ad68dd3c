; InstCombine drops a conversion to half of an integer that is too large for it.
;
; `isKnownExactCastIntToFP` counts the significant bits, and forgets the range of the exponent. 5 << 16 is infinite as a
; half, and comes back as 327680.0. It is the same for every target.
;
; opt: -passes=instcombine
; target: gfx942
; passes: cover-conversions, simplify, uncover-arithmetic, optimize, uncover-conversions
; input: 00000005
; expect: 7f800000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr float, ptr addrspace(1) %memory, i32 %lane
  %byte = load i8, ptr addrspace(1) %own
  %word = zext i8 %byte to i32
  %large = shl i32 %word, 16
  %float = uitofp i32 %large to float
  %half = fptrunc float %float to half
  %result = fpext half %half to float
  store float %result, ptr addrspace(1) %own
  ret void
}
