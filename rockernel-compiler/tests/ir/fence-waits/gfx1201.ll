; target: gfx1201

; The release waits for each of the three counters.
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
