; target: sm_80
; kernel: either size=64,1,1

; Two branches lead to the operation, as in `if a || b`. All lanes first meet in a new block, where one vote
; names those that go on to it.
define void @either(ptr %arguments) {
entry:
  %a = call i1 @mine()
  br i1 %a, label %operate, label %second
second:
  %b = call i1 @mine()
  br i1 %b, label %operate, label %end
operate:
  %lanes = call i64 @__rockernel_wave_active()
  call void @use(i64 %lanes)
  br label %end
end:
  ret void
}

declare i1 @mine()
declare void @use(i64)
declare i64 @__rockernel_wave_active()
