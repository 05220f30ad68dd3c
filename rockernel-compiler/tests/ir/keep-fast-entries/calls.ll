; passes: copy-kernels, drop-line-tables, keep-fast-entries
; line-tables: no
; kernel: plain_panic
; kernel: formatted_panic

; This routine will be inlined, so the copy needs no stack and is kept.
define void @plain_panic(ptr addrspace(4) %arguments) {
start:
  call void @__rockernel_panic_text()
  unreachable
}

; This one stays a call. The stack is sized for the general entry alone, so the copy is dropped.
define void @formatted_panic(ptr addrspace(4) %arguments) {
start:
  call void @__rockernel_panic_formatted()
  unreachable
}

define void @__rockernel_panic_text() noinline noreturn {
  unreachable
}

define void @__rockernel_panic_formatted() noinline noreturn {
  unreachable
}
