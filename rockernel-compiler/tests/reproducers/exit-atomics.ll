; After a loop with a uniform exit and a divergent one, every lane's atomic adds the value of the first lane.
;
; The uniformity analysis (GenericUniformityImpl.h) does not find the join at %exit, so %amount counts as uniform.
; AMDGPUAtomicOptimizer then multiplies one lane's amount by the number of lanes. With a limit of 2, lanes 0 and 1 leave
; from %latch and add 1 each, and lanes 2 and 3 leave from %header and add 0x100 each.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; work-items: 4
; input: 2 0
; expect: _ 202

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %limit = load i32, ptr addrspace(1) %memory
  br label %header

header:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 1
  %at_limit = icmp eq i32 %i, %limit
  br i1 %at_limit, label %exit, label %latch

latch:
  %found = icmp eq i32 %i, %lane
  br i1 %found, label %exit, label %header

exit:
  %amount = phi i32 [ 256, %header ], [ 1, %latch ]
  %total = getelementptr i32, ptr addrspace(1) %memory, i32 1
  atomicrmw add ptr addrspace(1) %total, i32 %amount syncscope("agent") monotonic
  ret void
}
