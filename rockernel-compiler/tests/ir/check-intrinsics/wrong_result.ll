; target: sm_80

@callback = global ptr @lane

; LLVM's intrinsic gives an `i32`. No kernel reaches this function, so the error blames a static.
define i64 @lane() {
  %lane = call i64 @llvm.nvvm.read.ptx.sreg.laneid()
  ret i64 %lane
}

declare i64 @llvm.nvvm.read.ptx.sreg.laneid()
