; The crate that defines `helper` also defines `setup`, as the kernel crate does. That is refused.
define void @setup() {
  call void @helper()
  ret void
}

declare void @helper()

; --- dependency: helpers
define void @helper() {
  ret void
}

define void @setup() {
  ret void
}
