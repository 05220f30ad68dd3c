; After a loop whose exits are uniform, but lie under a divergent branch, every lane adds the value of the first.
;
; Lanes reach the exits in different iterations. The uniformity analysis (GenericUniformityImpl.h) does not find the
; join at %exit, so AMDGPUAtomicOptimizer takes %amount for uniform. Lanes 0 and 1 leave from %first_exit and add 1 each,
; and lanes 2 and 3 leave from %second_exit and add 0x100 each.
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
  %may_leave = icmp uge i32 %i, %lane
  br i1 %may_leave, label %first_exit, label %latch

first_exit:
  %is_early = icmp ult i32 %i, %limit
  br i1 %is_early, label %exit, label %second_exit

second_exit:
  %square = mul i32 %i, %i
  %is_late = icmp ugt i32 %square, %limit
  br i1 %is_late, label %exit, label %latch

latch:
  %next = add i32 %i, 1
  br label %header

exit:
  %amount = phi i32 [ 1, %first_exit ], [ 256, %second_exit ]
  %total = getelementptr i32, ptr addrspace(1) %memory, i32 1
  atomicrmw add ptr addrspace(1) %total, i32 %amount syncscope("agent") monotonic
  ret void
}
