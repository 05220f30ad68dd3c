; Either crate could be meant, so the call is refused.
define void @caller() {
  call void @helper()
  ret void
}

declare void @helper()

; --- dependency: first
define void @helper() {
  ret void
}

; --- dependency: second
define void @helper() {
  ret void
}
