; target: sm_80
; kernel: cases size=64,1,1

; The lanes of the default are those that vote for neither case.
define void @cases(ptr %arguments) {
entry:
  %selector = call i32 @choice()
  switch i32 %selector, label %default [
    i32 3, label %end
    i32 5, label %end
  ]
default:
  %others = call i64 @__rockernel_wave_active()
  call void @use(i64 %others)
  br label %end
end:
  ret void
}

declare i32 @choice()
declare void @use(i64)
declare i64 @__rockernel_wave_active()
