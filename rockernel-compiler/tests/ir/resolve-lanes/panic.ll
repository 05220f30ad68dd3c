; target: sm_80
; kernel: checked

; Lanes that panic end, so the check needs no vote. The path to the panic asks the hardware. The size of the
; workgroup is unknown, so the lanes at the start are those of a multiple of 1.
define void @checked(ptr %arguments) {
entry:
  %fails = call i1 @mine()
  br i1 %fails, label %panic, label %end
panic:
  %failed = call i64 @__rockernel_wave_active()
  call void @use(i64 %failed)
  unreachable
end:
  %everyone = call i64 @__rockernel_wave_active()
  call void @use(i64 %everyone)
  ret void
}

declare i1 @mine()
declare void @use(i64)
declare i64 @__rockernel_wave_active()
