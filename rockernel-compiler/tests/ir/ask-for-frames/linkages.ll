; A declaration has no frame.
declare void @elsewhere()

; The back end's symbol for an internal function starts with `.L`.
define internal void @inner() {
  ret void
}

; A private function becomes internal, so that its symbol is spelt the same way.
define private void @hidden() {
  ret void
}

; A function without a name gets one.
define internal void @0() {
  ret void
}

; A quote in a name is escaped for the assembler.
define internal void @"odd\22name"() {
  ret void
}
