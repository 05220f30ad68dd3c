; target: sm_80
; passes: copy-kernels, drop-line-tables, keep-fast-entries, hoist-loads
; line-tables: no
; kernel: division
; kernel: root
; kernel: call

; The read-only load moves above the division, with its address. The other load may see a store, and stays.
define void @division(ptr %arguments) {
start:
  %data.at = getelementptr i8, ptr %arguments, i64 64
  %data = load ptr, ptr %data.at
  %out.at = getelementptr i8, ptr %arguments, i64 72
  %out = load ptr, ptr %out.at
  %x.at = getelementptr i8, ptr %arguments, i64 80
  %x = load float, ptr %x.at
  call void @__rockernel_buffer(ptr %data, i64 1, i64 1, i64 1)
  %inverse = fdiv float 1.0, %x
  store float %inverse, ptr %out
  %second = getelementptr i8, ptr %data, i64 4
  %read_only = load float, ptr %second, !invariant.load !{}
  %writable = load float, ptr %out
  ret void
}

; The first load's address needs the root, so it stays. The second moves above the root.
define void @root(ptr %arguments) {
start:
  %data.at = getelementptr i8, ptr %arguments, i64 64
  %data = load ptr, ptr %data.at
  %x.at = getelementptr i8, ptr %arguments, i64 80
  %x = load float, ptr %x.at
  call void @__rockernel_buffer(ptr %data, i64 1, i64 1, i64 1)
  %root = call float @llvm.sqrt.f32(float %x)
  %index = fptoui float %root to i64
  %element = getelementptr float, ptr %data, i64 %index
  %dependent = load float, ptr %element, !invariant.load !{}
  %independent = load float, ptr %data, !invariant.load !{}
  ret void
}

; The call may not return, and the load may be valid only if it does. The load stays.
define void @call(ptr %arguments) {
start:
  %data.at = getelementptr i8, ptr %arguments, i64 64
  %data = load ptr, ptr %data.at
  %x.at = getelementptr i8, ptr %arguments, i64 80
  %x = load float, ptr %x.at
  call void @__rockernel_buffer(ptr %data, i64 1, i64 1, i64 1)
  %inverse = fdiv float 1.0, %x
  call void @may_exit()
  %value = load float, ptr %data, !invariant.load !{}
  ret void
}

declare void @may_exit()
declare void @__rockernel_buffer(ptr, i64, i64, i64)
