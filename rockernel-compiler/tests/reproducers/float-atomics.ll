; A wave's float atomics give a sum that no order of the single additions gives.
;
; AMDGPUAtomicOptimizer multiplies a uniform operand by the number of lanes, and adds the product once, though nothing
; allows reassociation. The cell holds 2^24, to which adding 1.0 makes no difference, however often. It gets 2^24 + 32.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; work-items: 32
; input: 4b800000
; expect: 4b800000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  atomicrmw fadd ptr addrspace(1) %memory, float 1.0 syncscope("agent") monotonic
  ret void
}
