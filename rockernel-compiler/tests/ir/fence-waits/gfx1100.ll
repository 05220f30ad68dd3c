; target: gfx1100

; The release waits for LDS and loads in gfx11's encoding, and apart from them for stores.
; The acquire after the barrier needs no wait.
define void @barrier_in_a_loop(i1 %done) {
entry:
  br label %loop
loop:
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; Before a loop LLVM's own waits are right. After it, an acquire waits before, and a fence that also releases on both
; sides. A wave's own accesses are in order.
define void @around_a_loop(i1 %done) {
entry:
  fence syncscope("agent") release
  br label %loop
loop:
  fence syncscope("wavefront") acq_rel
  br i1 %done, label %acquire, label %loop
acquire:
  fence syncscope("agent") acquire
  br label %both
both:
  fence syncscope("agent") seq_cst
  ret void
}
