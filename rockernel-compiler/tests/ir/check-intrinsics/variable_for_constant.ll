; kernel: idle
; kernel: nap

; This kernel is not to blame.
define void @__rockernel_entry.idle(ptr %block) {
  ret void
}

define void @__rockernel_entry.nap(ptr %block) {
  call void @sleep(i32 1)
  ret void
}

; The time is part of the instruction, so a variable is refused.
define void @sleep(i32 %time) {
  call void @llvm.amdgcn.s.sleep(i32 %time)
  ret void
}

declare void @llvm.amdgcn.s.sleep(i32)
