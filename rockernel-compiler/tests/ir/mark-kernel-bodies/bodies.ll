; kernel: fill

define void @__rockernel_entry.fill(ptr %block) {
  %out = call ptr @decode(ptr %block)
  call void @body(ptr %out)
  ret void
}

; LLVM may inline this by itself, so it is no body.
define ptr @decode(ptr %block) {
  ret ptr %block
}

; The entry calls this and it is `noinline`, so it is marked.
define void @body(ptr noalias %out) noinline {
  call void @helper()
  ret void
}

; The entry does not call this one itself.
define void @helper() noinline {
  ret void
}
