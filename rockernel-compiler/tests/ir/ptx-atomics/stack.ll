; target: sm_80

; Its caller has a stack slot, so the addition is a plain one if the address is local.
define i32 @callee(ptr %cell) noinline {
  %old = atomicrmw add ptr %cell, i32 1 monotonic
  ret i32 %old
}

; The generic store gets the same test, of its address and not of its value. The global one needs none.
define void @has_a_slot(ptr addrspace(1) %global, ptr %value) {
  %slot = alloca ptr
  store atomic ptr %value, ptr %slot monotonic, align 8
  store atomic i32 1, ptr addrspace(1) %global monotonic, align 4
  %old = call i32 @callee(ptr %slot)
  ret void
}

; No stack slot is live while this runs, so it stays as it is.
define i32 @sees_no_slot(ptr %cell) {
  %old = atomicrmw add ptr %cell, i32 1 monotonic
  ret i32 %old
}
