; passes: mark-convergent, simplify

; The helper is inlined, the slot goes, and the two questions for the wave size become one. Its answer stays open.
define i32 @caller() {
  %slot = alloca i32, addrspace(5)
  %first = call i32 @helper()
  store i32 %first, ptr addrspace(5) %slot
  call void @__rockernel_barrier()
  %second = call i32 @__rockernel_wave_size()
  %stored = load i32, ptr addrspace(5) %slot
  %square = mul i32 %stored, %second
  ret i32 %square
}

define internal i32 @helper() {
  %size = call i32 @__rockernel_wave_size()
  ret i32 %size
}

declare i32 @__rockernel_wave_size()
declare void @__rockernel_barrier()
