; target: gfx90a

; A small operand goes to a copy that may not flush, and a phi joins the results.
define float @used(ptr addrspace(1) %cell, float %x) {
  %old = atomicrmw fadd ptr addrspace(1) %cell, float %x monotonic, !amdgpu.ignore.denormal.mode !0
  ret float %old
}

; An unused result gets no phi, which would be a use.
define void @unused(ptr %cell, float %x) {
  %old = atomicrmw fadd ptr %cell, float %x monotonic, !amdgpu.ignore.denormal.mode !0
  ret void
}

; None of these flushes, so they stay.
define void @exact(ptr addrspace(1) %cell, ptr addrspace(3) %shared, float %x, double %y) {
  %lds = atomicrmw fadd ptr addrspace(3) %shared, float %x monotonic, !amdgpu.ignore.denormal.mode !0
  %double = atomicrmw fadd ptr addrspace(1) %cell, double %y monotonic, !amdgpu.ignore.denormal.mode !0
  %unmarked = atomicrmw fadd ptr addrspace(1) %cell, float %x monotonic
  ret void
}

!0 = !{}
