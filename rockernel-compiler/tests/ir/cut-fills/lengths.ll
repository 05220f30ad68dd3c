; target: sm_80

; A loop fills 256 bytes in pieces of 64.
define void @whole(ptr %to) {
  call void @llvm.memset.p0.i64(ptr align 4 %to, i8 0, i64 256, i1 false)
  ret void
}

; The last 8 bytes are copied after the loop.
define void @with_rest(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %to, ptr align 4 %from, i64 136, i1 false)
  ret void
}

; A short fill, one of any length and a move stay.
define void @others(ptr %to, ptr %from, i64 %len) {
  call void @llvm.memset.p0.i64(ptr %to, i8 0, i64 127, i1 false)
  call void @llvm.memset.p0.i64(ptr %to, i8 0, i64 %len, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 256, i1 false)
  ret void
}
