; On gfx90a, an atomic addition of `f32` flushes subnormal numbers to zero, in a function that keeps them.
;
; This is the hardware's `global_atomic_add_f32`, which `shouldExpandAtomicRMWInIR` in SIISelLowering.cpp chooses as
; the metadata allows. Without the metadata every addition is a slow loop of compare-and-swap, which only a small operand
; needs. The emulator lacks this arch, so the test looks for that loop.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a
; target: gfx90a
; missing-code: global_atomic_cmpswap

define void @reproducer(ptr addrspace(1) %cell, float %term) {
  atomicrmw fadd ptr addrspace(1) %cell, float %term syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !0, !amdgpu.ignore.denormal.mode !0
  ret void
}

!0 = !{}
