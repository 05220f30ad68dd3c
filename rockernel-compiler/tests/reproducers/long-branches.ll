; A function with a branch of over 128 KB overwrites its return address, and never returns.
;
; GCNPreRALongBranchReg reserves a pair of scalar registers for long branches, and SIFrameLowering later moves it to the
; lowest pair that is unused. In a leaf function that can be s[30:31], whose use by the return is not yet to be seen.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; wrong-code: s_getpc_b64 s\[30:31\]

define void @reproducer(ptr addrspace(3) %cells, i32 inreg %count) {
entry:
  br label %header

header:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %done = icmp eq i32 %i, %count
  br i1 %done, label %exit, label %body

body:
  ; This leaves no lower pair unused.
  call void asm sideeffect "", "~{s[0:15]},~{s[16:23]},~{s[24:27]},~{s[28:29]}"()
  ; This becomes 17,000 instructions. The reservation counts instructions, so one long `.space` would not do.
  store volatile [17000 x i8] zeroinitializer, ptr addrspace(3) %cells
  %next = add i32 %i, 1
  br label %header

exit:
  ret void
}
