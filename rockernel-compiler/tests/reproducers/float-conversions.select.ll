; InstCombine moves a conversion out of a choice between a float and zero, and changes which zero is chosen.
;
; `visitSelectInst` takes the select for a maximum, and writes that again with `fcmp ole`. With x = -0.0 the result must
; be -0.0, and becomes 0.0. It is the same for every target.
; llvm-project#157254.
;
; opt: -passes=instcombine
; target: gfx942
; passes: cover-conversions, simplify, uncover-conversions
; input: 00008000
; expect: 80000000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr float, ptr addrspace(1) %memory, i32 %lane
  %x = load half, ptr addrspace(1) %own
  %wide = fpext half %x to float
  %negative = fcmp olt half %x, 0.0
  %result = select i1 %negative, float 0.0, float %wide
  store float %result, ptr addrspace(1) %own
  ret void
}
