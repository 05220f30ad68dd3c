; `geometry` is linked for this call, and `tables` for the call in `geometry`.
define i32 @caller(i32 %side) {
  %area = call i32 @area(i32 %side)
  ret i32 %area
}

declare i32 @area(i32)

; --- dependency: tables
; A crate is linked whole, so this comes along although nothing names it.
@counter = addrspace(1) global i32 0

define i32 @scale() {
  ret i32 3
}

; --- dependency: geometry
define i32 @area(i32 %side) {
  %scale = call i32 @scale()
  %area = mul i32 %side, %scale
  ret i32 %area
}

declare i32 @scale()

; --- dependency: rockernel_device
; The device library is linked although nothing calls it yet.
define void @__rockernel_abort() {
  ret void
}

; --- dependency: idle
; Nothing needs this crate, so it stays out.
define void @never_called() {
  ret void
}
