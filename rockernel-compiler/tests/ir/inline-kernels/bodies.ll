; kernel: fill
; passes: mark-kernel-bodies, inline-kernels

; The kernel gets the code of the entry and of the body, and both go.
define amdgpu_kernel void @fill(ptr %block) {
  call void @__rockernel_entry.fill(ptr %block)
  ret void
}

define void @__rockernel_entry.fill(ptr %block) {
  %out = load ptr, ptr %block
  call void @body(ptr %out)
  ret void
}

define internal void @body(ptr %out) noinline {
  store i32 1, ptr %out
  call void @helper()
  ret void
}

; Any other function stays a call.
define internal void @helper() noinline {
  ret void
}
