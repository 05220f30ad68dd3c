; target: sm_80
; kernel: branches size=64,1,1

; The lanes behind the divergent branch are a vote, before it, on whether `%mine` is false.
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
