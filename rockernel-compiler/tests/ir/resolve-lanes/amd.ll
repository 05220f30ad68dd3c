; kernel: branches size=64,1,1

; Before the divergent branch and after its end, the lanes are those that started. The two blocks behind it
; share one ballot.
define void @branches(ptr %arguments) {
entry:
  %for_all = load i1, ptr %arguments
  br i1 %for_all, label %uniform, label %end
uniform:
  %everyone = call i64 @__rockernel_wave_active()
  call void @use(i64 %everyone)
  %mine = call i1 @mine()
  br i1 %mine, label %end, label %divergent
divergent:
  %some = call i64 @__rockernel_wave_active()
  call void @use(i64 %some)
  br label %same_lanes
same_lanes:
  %the_same = call i64 @__rockernel_wave_active()
  call void @use(i64 %the_same)
  br label %end
end:
  %everyone_again = call i64 @__rockernel_wave_active()
  call void @use(i64 %everyone_again)
  ret void
}

declare i1 @mine()
declare void @use(i64)
declare i64 @__rockernel_wave_active()
