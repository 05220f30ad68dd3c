; kernel: fill
; passes: link-standard-library, write-entries, inline-kernels

; LLVM 23 inlines no function that has features which its caller lacks, even one that is `alwaysinline`. Linking takes
; them off, so that nothing but the kernel is left.
define void @__rockernel_entry.fill(ptr %block) "target-cpu"="gfx900" "target-features"="+wavefrontsize64" {
  call void @helper(ptr %block)
  ret void
}

define void @helper(ptr %out) alwaysinline "target-cpu"="gfx942" "target-features"="+mai-insts" {
  store i32 1, ptr %out
  ret void
}
