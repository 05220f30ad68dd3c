; kernel: quiet
; kernel: adds

@table = addrspace(1) constant i32 7
@tile = addrspace(3) global i32 poison
@STEP = addrspace(1) externally_initialized global i32 1
@TOTAL = internal addrspace(1) global i32 0

; Neither a constant nor LDS is a static.
define void @quiet() {
  %value = load i32, ptr addrspace(1) @table
  store i32 %value, ptr addrspace(3) @tile
  ret void
}

; It reads one static, and writes the other.
define void @adds() {
  %step = load i32, ptr addrspacecast (ptr addrspace(1) @STEP to ptr)
  %old = atomicrmw add ptr addrspace(1) @TOTAL, i32 %step monotonic
  ret void
}
