declare void @__rockernel_abort()

; The trap becomes a call of the routine that panics. A breakpoint is no trap, and stays.
define void @aborts(i1 %fails) {
start:
  br i1 %fails, label %fail, label %done
fail:
  call void @llvm.trap()
  unreachable
done:
  call void @llvm.debugtrap()
  ret void
}
