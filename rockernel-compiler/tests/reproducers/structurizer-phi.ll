; A lane that comes through an `else` block with two predecessors gets the value of the edge that skips that block.
;
; StructurizeCFG hoists the free `trunc` out of %narrow (`hoistZeroCostElseBlockPhiValues`), and `simplifyHoistedPhis`
; then rewrites the phis as if this were a plain `if` and `else`. Lane 0 goes through %clear and %narrow, lane 1 from
; %test to %join, and lane 2 from %entry to %narrow.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; llvm: 22
; work-items: 3
; input: a 0 b 0 c 0
; expect: a _ 64 _ c

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i64, ptr addrspace(1) %memory, i32 %lane
  %wide = load volatile i64, ptr addrspace(1) %own
  %is_tested = icmp ult i32 %lane, 2
  br i1 %is_tested, label %test, label %narrow

test:
  %skips = icmp eq i32 %lane, 1
  br i1 %skips, label %join, label %clear

clear:
  store volatile i32 0, ptr addrspace(1) %own
  br label %narrow

narrow:
  %low = trunc i64 %wide to i32
  br label %join

join:
  %result = phi i32 [ 100, %test ], [ %low, %narrow ]
  store i32 %result, ptr addrspace(1) %own
  ret void
}
