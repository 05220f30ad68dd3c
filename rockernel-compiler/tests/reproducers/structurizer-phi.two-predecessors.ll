; A lane that comes through an `else` block with two predecessors gets poison from the phi after it.
;
; `hoistZeroCostElseBlockPhiValues` in StructurizeCFG.cpp hoists the free `trunc` out of %narrow. LLVM 23 first checks
; that %join has two predecessors, but not that %narrow has one, which `simplifyHoistedPhis` also assumes. Lane 0 goes
; through %clear and %narrow, lane 1 from %test to %narrow, and lane 2 through %other.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; work-items: 3
; input: a 0 b 0 c 0
; expect: a _ b _ 64

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i64, ptr addrspace(1) %memory, i32 %lane
  %wide = load volatile i64, ptr addrspace(1) %own
  %is_first = icmp eq i32 %lane, 0
  br i1 %is_first, label %clear, label %test

test:
  %is_second = icmp eq i32 %lane, 1
  br i1 %is_second, label %narrow, label %other

other:
  store volatile i32 1, ptr addrspace(1) %own
  br label %join

clear:
  store volatile i32 0, ptr addrspace(1) %own
  br label %narrow

narrow:
  %low = trunc i64 %wide to i32
  br label %join

join:
  %result = phi i32 [ 100, %other ], [ %low, %narrow ]
  store i32 %result, ptr addrspace(1) %own
  ret void
}
