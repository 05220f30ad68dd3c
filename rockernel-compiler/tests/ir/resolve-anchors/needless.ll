; kernel: uniform
; kernel: unrolled
; kernel: orders_memory

; All lanes read the same argument, and go through the loop together. The anchor goes.
define void @uniform(ptr %arguments) {
entry:
  br label %header
header:
  %chosen = load i1, ptr %arguments
  br i1 %chosen, label %operate, label %latch
operate:
  %lanes = call i64 @__rockernel_wave_active()
  br label %latch
latch:
  call void @__rockernel_anchor(i32 0)
  br i1 %chosen, label %end, label %header
end:
  ret void
}

; The loop has been unrolled, so the anchor goes.
define void @unrolled(ptr %arguments) {
  %lanes = call i64 @__rockernel_wave_active()
  call void @__rockernel_anchor(i32 0)
  ret void
}

; One that orders memory stays even then.
define void @orders_memory(ptr %arguments) {
  %lanes = call i64 @__rockernel_wave_active()
  call void @__rockernel_anchor(i32 1)
  ret void
}

; LLVM has removed the operation, so the anchor goes.
define void @no_operation() {
  call void @__rockernel_anchor(i32 1)
  ret void
}

declare i1 @mine()
declare i64 @__rockernel_wave_active()
declare void @__rockernel_anchor(i32) convergent
