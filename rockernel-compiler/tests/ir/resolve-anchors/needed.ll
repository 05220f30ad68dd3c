; kernel: divergent
; kernel: missing
; kernel: nested

; Lanes part within an iteration and leave at different times. The anchor at the end becomes a wave barrier,
; and makes the earlier one needless.
define void @divergent(ptr %arguments) {
entry:
  br label %header
header:
  %chosen = call i1 @mine()
  br i1 %chosen, label %operate, label %latch
operate:
  %lanes = call i64 @__rockernel_wave_active()
  call void @__rockernel_anchor(i32 0)
  br label %latch
latch:
  call void @__rockernel_anchor(i32 0)
  br i1 %chosen, label %end, label %header
end:
  ret void
}

; Inlining has made such a loop without an anchor, so it gets one.
define void @missing(ptr %arguments) {
entry:
  br label %header
header:
  %chosen = call i1 @mine()
  br i1 %chosen, label %operate, label %latch
operate:
  %lanes = call i64 @__rockernel_wave_active()
  br label %latch
latch:
  br i1 %chosen, label %end, label %header
end:
  ret void
}

; LLVM would make one loop of these two, so the outer header gets an anchor.
define void @nested(ptr %arguments) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %lanes = call i64 @__rockernel_wave_active()
  %stays = call i1 @mine()
  br i1 %stays, label %inner, label %latch
latch:
  %again = load i1, ptr %arguments
  br i1 %again, label %outer, label %end
end:
  ret void
}

; This is no kernel, and may yet be inlined into a loop. Its anchor stays.
define void @helper() {
  %lanes = call i64 @__rockernel_wave_active()
  call void @__rockernel_anchor(i32 0)
  ret void
}

declare i1 @mine()
declare i64 @__rockernel_wave_active()
declare void @__rockernel_anchor(i32) convergent
