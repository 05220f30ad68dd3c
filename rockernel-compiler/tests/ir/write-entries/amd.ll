; kernel: sized size=16,4,1 bytes=80
; kernel: free bytes=64

; Its kernel takes 80 bytes, and states the size of its workgroups.
define void @__rockernel_entry.sized(ptr %block) {
  ret void
}

; Its kernel takes 64 bytes, and runs in workgroups of any size.
define void @__rockernel_entry.free(ptr %block) {
  ret void
}
