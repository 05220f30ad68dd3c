; target: sm_80
; kernel: inlined
; kernel: with_a_call

; The operation will name its lanes, so the anchor goes.
define void @inlined(ptr %arguments) {
entry:
  br label %header
header:
  %chosen = call i1 @mine()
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

; The callee will ask the hardware. So the lanes synchronise before the call, and at the end of the iteration.
define void @with_a_call(ptr %arguments) {
entry:
  br label %header
header:
  %chosen = call i1 @mine()
  br i1 %chosen, label %operate, label %latch
operate:
  call void @stays_a_call()
  br label %latch
latch:
  call void @__rockernel_anchor(i32 0)
  br i1 %chosen, label %end, label %header
end:
  ret void
}

define void @stays_a_call() noinline {
  %lanes = call i64 @__rockernel_wave_active()
  ret void
}

declare i1 @mine()
declare i64 @__rockernel_wave_active()
declare void @__rockernel_anchor(i32) convergent
