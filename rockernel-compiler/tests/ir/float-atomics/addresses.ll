; Atomics on `f32` and `f64` get a divergent copy of their address.
define void @floats(ptr addrspace(1) %cell, ptr addrspace(3) %shared, float %x, double %y) {
  %single = atomicrmw fadd ptr addrspace(1) %cell, float %x monotonic
  %double = atomicrmw fadd ptr addrspace(3) %shared, double %y monotonic
  ret void
}

; Integers add up to the same in any order, and LLVM combines no `f16`, so these stay.
define void @others(ptr addrspace(1) %cell, i32 %x, half %y) {
  %integer = atomicrmw add ptr addrspace(1) %cell, i32 %x monotonic
  %half = atomicrmw fadd ptr addrspace(1) %cell, half %y monotonic
  ret void
}

; A kernel with `fast_math` has marked this one, so it stays.
define void @fast_math(ptr addrspace(1) %cell, float %x) {
  %old = atomicrmw fadd ptr addrspace(1) %cell, float %x monotonic, !rockernel.may_combine !0
  ret void
}

!0 = !{}
