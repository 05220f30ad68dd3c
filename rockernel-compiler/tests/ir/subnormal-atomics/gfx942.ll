; target: gfx942

; This arch keeps subnormals, so the addition stays.
define float @used(ptr addrspace(1) %cell, float %x) {
  %old = atomicrmw fadd ptr addrspace(1) %cell, float %x monotonic, !amdgpu.ignore.denormal.mode !0
  ret float %old
}

!0 = !{}
