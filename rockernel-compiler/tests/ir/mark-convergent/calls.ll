; Every function becomes convergent, and so does each call that names none.
define i32 @caller(ptr %callback) {
  call void @__rockernel_barrier()
  call void %callback()
  call void asm sideeffect "s_nop 0", ""()
  ; This call loses the attribute, and the intrinsic's does not get it.
  %position = call i32 @__rockernel_local_x() convergent
  %bits = call i32 @llvm.ctpop.i32(i32 %position)
  ret i32 %bits
}

declare void @__rockernel_barrier()

; A marker whose result never changes may be moved and merged freely.
declare i32 @__rockernel_local_x() convergent
declare i32 @__rockernel_wave_size()
