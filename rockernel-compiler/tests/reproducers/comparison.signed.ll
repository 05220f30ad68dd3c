; For NVIDIA: ptxas drops an unsigned comparison behind a signed one of the same registers.
;
;     setp.lt.s32 %p1, %r1, %r2;
;     @%p1 bra inside;
;     ...
;     inside: setp.lt.u32 %p2, %r1, %r2;
;
; With a = -41, b = 26 and c = 1 the first holds and the second does not, so the result is table[1]. The machine code
; compares once, and gives the quotient, 0. SemiAnalysisAI/FuzzX m007 is of the same kind.
;
; `ptxas -arch sm_90` of CUDA 13.0.88 shows it in `nvdisasm`, and the conformance test `signed_then_unsigned` on an
; H100.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_80
; target: sm_80
; wrong-code: setp\.lt\.s32\s+%p\d+, %r1, %r2;[\s\S]*setp\.lt\.u32\s+%p\d+, %r1, %r2;

define ptx_kernel void @reproducer(ptr addrspace(1) %memory, ptr addrspace(1) %table) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr [4 x i32], ptr addrspace(1) %memory, i32 %lane
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %c_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  %a = load i32, ptr addrspace(1) %own
  %b = load i32, ptr addrspace(1) %b_at
  ; A plain load would sink into the branches.
  %c = load volatile i32, ptr addrspace(1) %c_at
  %outer = icmp slt i32 %a, %b
  br i1 %outer, label %inside, label %outside, !prof !0

outside:
  %shifted = shl i32 %a, 11
  br label %done

inside:
  %inner = icmp ult i32 %a, %b
  br i1 %inner, label %divide, label %look_up, !prof !0

look_up:
  %slot = and i32 %c, 7
  %entry_at = getelementptr i32, ptr addrspace(1) %table, i32 %slot
  %entry = load i32, ptr addrspace(1) %entry_at
  br label %done

divide:
  %odd = or i32 %a, 1
  %quotient = udiv i32 %c, %odd
  br label %done

done:
  %result = phi i32 [ %quotient, %divide ], [ %entry, %look_up ], [ %shifted, %outside ]
  store i32 %result, ptr addrspace(1) %own
  ret void
}

; The fault depends on the layout of the blocks. These weights, a bounds check's, give a faulty one on LLVM 22 and 23.
!0 = !{!"branch_weights", i32 2000, i32 1}
