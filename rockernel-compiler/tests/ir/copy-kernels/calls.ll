; kernel: with_buffer
; kernel: without

; A kernel that takes a buffer is copied, and its calls stay calls. Every copy requires at most 2^31 work-items.
define void @with_buffer(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  call void @__rockernel_buffer(ptr %data, i64 1, i64 1, i64 1)
  call void @helper()
  ret void
}

; This kernel has no index to gain by, and gets no copy.
define void @without(ptr addrspace(4) %arguments) {
start:
  call void @helper()
  ret void
}

define void @helper() noinline {
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
