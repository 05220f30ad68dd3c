; kernel: fill

; This list would keep `listed` alive, so both go.
@llvm.used = appending global [1 x ptr] [ptr @listed], section "llvm.metadata"

define void @listed() {
  ret void
}

; A root stays exported.
define void @__rockernel_entry.fill(ptr %block) {
  call void @helper()
  call void @__rockernel_panic()
  ret void
}

; What a root uses stays, and becomes internal.
define void @helper() "target-cpu"="gfx900" {
  ret void
}

declare void @__rockernel_panic()

; The module has the marker for a panic, which may become a call of this.
define void @__rockernel_panic_text() {
  ret void
}

; It has no marker for printing, so this goes.
define void @__rockernel_print_text() {
  ret void
}

; Later passes may call the stack's check and an approximation.
define void @__rockernel_check_stack() {
  ret void
}

define float @__rockernel_math_fast_exp_f32(float %x) {
  ret float %x
}

; The calls of exact functions are all there by this time, so this goes.
define float @__rockernel_math_exp_f32(float %x) {
  ret float %x
}
