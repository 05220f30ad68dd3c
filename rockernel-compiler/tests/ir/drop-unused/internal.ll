; The host can name the first, and the kernel uses the second. The third goes with the function that reads it.
@exported = addrspace(1) global i32 0
@used = internal addrspace(1) global i32 0
@unused = internal addrspace(1) global i32 0

define amdgpu_kernel void @kernel() {
  store i32 1, ptr addrspace(1) @used
  ret void
}

; Only its own call keeps this alive, so it goes.
define internal i32 @recursive() {
  %value = load i32, ptr addrspace(1) @unused
  %rest = call i32 @recursive()
  ret i32 %value
}
