; target: gfx942

; The release waits for LDS alone.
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

; A release for the device writes the cache back, so it needs a wait even without a loop. One for the workgroup does not.
define void @write_back() {
  fence syncscope("workgroup") release
  fence syncscope("agent") release
  ret void
}

; An atomic that releases gets a fence and a wait before it. One that acquires, or orders nothing, stays.
define void @atomics(ptr addrspace(1) %flag) {
  store atomic i32 1, ptr addrspace(1) %flag syncscope("agent") release, align 4
  %acquired = load atomic i32, ptr addrspace(1) %flag syncscope("agent") acquire, align 4
  %relaxed = atomicrmw add ptr addrspace(1) %flag, i32 1 syncscope("agent") monotonic
  ret void
}
