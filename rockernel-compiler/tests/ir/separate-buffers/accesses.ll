; The accesses to each buffer get a scope. One that may be to either gets none, and nor does an atomic one.
define void @update(ptr %arguments, i1 %which) {
  %a = load ptr, ptr %arguments
  %b.at = getelementptr i8, ptr %arguments, i64 8
  %b = load ptr, ptr %b.at
  call void @__rockernel_buffer(ptr %a, i64 2, i64 2, i64 4)
  call void @__rockernel_buffer(ptr %b, i64 2, i64 2, i64 4)
  store i32 1, ptr %a
  %second = getelementptr i8, ptr %b, i64 4
  %x = load i32, ptr %second
  %either = select i1 %which, ptr %a, ptr %b
  store i32 %x, ptr %either
  store atomic i32 2, ptr %a release, align 4
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
