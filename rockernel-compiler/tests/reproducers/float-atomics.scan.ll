; A wave's float atomics overflow, though no order of the single additions does.
;
; AMDGPUAtomicOptimizer sums a divergent operand over the lanes, and adds that sum once, though nothing allows
; reassociation. The cell holds -2^127 and two lanes add 2^127 each, which gives 2^127. It gets infinity.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; work-items: 2
; input: 7f000000 7f000000 ff000000
; expect: _ _ 7f000000

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr float, ptr addrspace(1) %memory, i32 %lane
  %term = load float, ptr addrspace(1) %own
  %cell = getelementptr float, ptr addrspace(1) %memory, i32 2
  atomicrmw fadd ptr addrspace(1) %cell, float %term syncscope("agent") monotonic
  ret void
}
