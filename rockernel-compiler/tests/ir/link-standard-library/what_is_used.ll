; kernel: copy

; A root stays exported. No definition keeps the baseline's processor or features.
define void @__rockernel_entry.copy(ptr %block) "target-cpu"="gfx900" "target-features"="+wavefrontsize64" {
  call void @allocate()
  call void @panic_fmt()
  ret void
}

; So does a routine, which a later pass may call.
define void @__rockernel_abort() {
  ret void
}

; Only `core` calls the panic handler, so it must last until `core` is linked.
define void @_RNvCs1_7___rustc17rust_begin_unwind() {
  ret void
}

; This goes, and with it the need for `sort`.
define void @unused() {
  call void @sort()
  ret void
}

declare void @allocate()
declare void @panic_fmt()
declare void @sort()

; --- standard: alloc
; The shim gets an empty body.
define void @allocate() "target-cpu"="gfx900" {
  call void @_RNvCs1_7___rustc35___rust_no_alloc_shim_is_unstable_v2()
  ret void
}

declare void @_RNvCs1_7___rustc35___rust_no_alloc_shim_is_unstable_v2()

; --- standard: core
define void @panic_fmt() {
  call void @_RNvCs1_7___rustc17rust_begin_unwind()
  ret void
}

define void @sort() {
  ret void
}

declare void @_RNvCs1_7___rustc17rust_begin_unwind()
