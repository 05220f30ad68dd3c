; For NVIDIA: in a loop, ptxas takes 0x7fffffff for its own negation.
;
;     mov.b32 %r4, 2147483647;
;     loop: neg.s32 %r4, %r4;
;
; After one iteration the result must be 0x80000001. The machine code has no loop, and always stores 0x7fffffff.
;
; `ptxas -arch sm_90` of CUDA 13.0.88 shows it in `nvdisasm`, and the conformance test `negate_repeatedly` on an H100.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_80
; target: sm_80
; wrong-code: \bneg\.s32

define ptx_kernel void @reproducer(ptr addrspace(1) %memory) {
start:
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr i64, ptr addrspace(1) %memory, i32 %lane
  %word = load i32, ptr addrspace(1) %own
  %count = and i32 %word, 3
  %none = icmp eq i32 %count, 0
  br i1 %none, label %done, label %loop

loop:
  %value = phi i32 [ 2147483647, %start ], [ %negated, %loop ]
  %index = phi i32 [ 0, %start ], [ %next, %loop ]
  %negated = sub i32 0, %value
  %next = add i32 %index, 1
  %last = icmp eq i32 %next, %count
  br i1 %last, label %done, label %loop

done:
  %result = phi i32 [ 2147483647, %start ], [ %negated, %loop ]
  %wide = zext i32 %result to i64
  store i64 %wide, ptr addrspace(1) %own
  ret void
}
