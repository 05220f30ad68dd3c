; target: sm_80
; kernel: shrinking size=64,1,1

; The first iteration has the lanes that started, and each later one those that voted to go on. They pass
; through a stack slot. After the loop, all are back.
define void @shrinking(ptr %arguments) {
entry:
  br label %header
header:
  %remaining = call i64 @__rockernel_wave_active()
  call void @use(i64 %remaining)
  %again = call i1 @mine()
  br i1 %again, label %header, label %end
end:
  %everyone = call i64 @__rockernel_wave_active()
  call void @use(i64 %everyone)
  ret void
}

declare i1 @mine()
declare void @use(i64)
declare i64 @__rockernel_wave_active()
