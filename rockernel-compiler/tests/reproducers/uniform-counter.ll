; For NVIDIA: ptxas keeps one loop counter for lanes that are in different iterations.
;
;     loop: @%p1 bra latch;             // It differs between lanes.
;           setp.eq.b32 %p2, %r8, 0;
;           @%p2 bra done;
;           add.s32 %r8, %r8, -1;
;     latch: ...
;           bra.uni loop;
;
; Each lane must leave at the sixth zero bit of its own a. The machine code keeps %r8 in a uniform register (`UIADD3
; UR4, UR4, -0x1`), so a lane also counts the zeros of the others. Take two lanes with b = 0 and c = 1, one with a = 0
; and one with a = 31. The second must give 38. If the first has counted down to zero meanwhile, it leaves at its first
; zero bit with 57. SemiAnalysisAI/FuzzX m001 is of the same kind.
;
; `ptxas -arch sm_90` of CUDA 13.0.88 shows it in `nvdisasm`, and the conformance test `until_the_sixth_zero` on an
; H100.
;
; The fault is avoided where the loop has an exit that every iteration passes, and that seems to differ between lanes.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_80
; target: sm_80
; missing-code: %lanemask_eq;.*trap;

define ptx_kernel void @reproducer(ptr addrspace(1) %memory) {
start:
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr [4 x i32], ptr addrspace(1) %memory, i32 %lane
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %c_at = getelementptr i32, ptr addrspace(1) %own, i32 2
  %a = load i32, ptr addrspace(1) %own
  %b = load i32, ptr addrspace(1) %b_at
  %c = load i32, ptr addrspace(1) %c_at
  br label %loop

loop:
  %bits = phi i32 [ %a, %start ], [ %rest, %latch ]
  %left = phi i32 [ 5, %start ], [ %next_left, %latch ]
  %value = phi i32 [ %b, %start ], [ %sum, %latch ]
  %bit = and i32 %bits, 1
  %is_zero = icmp eq i32 %bit, 0
  br i1 %is_zero, label %zero, label %latch

zero:
  %last = icmp eq i32 %left, 0
  br i1 %last, label %done, label %count

count:
  %fewer = add i32 %left, -1
  %product = mul i32 %value, %c
  %mixed = xor i32 %product, %a
  br label %latch

latch:
  %next_left = phi i32 [ %left, %loop ], [ %fewer, %count ]
  %kept = phi i32 [ %value, %loop ], [ %mixed, %count ]
  %sum = add i32 %kept, %bits
  %rest = lshr i32 %bits, 1
  br label %loop

done:
  store i32 %value, ptr addrspace(1) %own
  ret void
}
