; target: sm_80
; kernel: by_value

; The copy reads the argument block in place, with no `alloca`, and the general entry keeps its `byval`.
define ptx_kernel void @by_value(ptr byval([128 x i8]) align 16 %arguments) {
  %out.at = getelementptr i8, ptr %arguments, i64 64
  %out = load ptr, ptr %out.at
  call void @__rockernel_buffer(ptr %out, i64 1, i64 1, i64 1)
  store i32 1, ptr %out
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
