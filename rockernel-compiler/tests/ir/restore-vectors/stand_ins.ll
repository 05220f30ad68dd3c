; target: sm_80

; The argument becomes a vector, and the result an array again.
define { { [2 x half] } } @magnitudes({ { [2 x half] } } %pair) {
  %magnitudes = call { { [2 x half] } } @__rockernel_intrinsic.llvm.fabs.v2f16({ { [2 x half] } } %pair)
  ret { { [2 x half] } } %magnitudes
}

; So does each field of a struct of several results.
define { { { [2 x i32] } }, { { [2 x i1] } } } @add({ { [2 x i32] } } %pair) {
  %both = call { { { [2 x i32] } }, { { [2 x i1] } } } @__rockernel_intrinsic.llvm.uadd.with.overflow.v2i32(
    { { [2 x i32] } } %pair, { { [2 x i32] } } zeroinitializer)
  ret { { { [2 x i32] } }, { { [2 x i1] } } } %both
}

; Without vectors, only the name changes.
define i32 @lane() {
  %lane = call i32 @__rockernel_intrinsic.llvm.nvvm.read.ptx.sreg.laneid()
  ret i32 %lane
}

; LLVM brings a former name up to date: this one is `llvm.bitreverse`.
define i32 @reverse(i32 %word) {
  %reversed = call i32 @__rockernel_intrinsic.llvm.nvvm.brev32(i32 %word)
  ret i32 %reversed
}

; An ordinary function keeps its arrays.
define void @ordinary({ { [2 x half] } } %pair) {
  %magnitudes = call { { [2 x half] } } @magnitudes({ { [2 x half] } } %pair)
  ret void
}

declare { { [2 x half] } } @__rockernel_intrinsic.llvm.fabs.v2f16({ { [2 x half] } })
declare { { { [2 x i32] } }, { { [2 x i1] } } } @__rockernel_intrinsic.llvm.uadd.with.overflow.v2i32(
  { { [2 x i32] } }, { { [2 x i32] } })
declare i32 @__rockernel_intrinsic.llvm.nvvm.read.ptx.sreg.laneid()
declare i32 @__rockernel_intrinsic.llvm.nvvm.brev32(i32)
