; kernel: quiet
; kernel: prints
; kernel: allocates
; kernel: keeps_memory
; kernel: calls_safely
; kernel: calls_anything unsafe

; The bits of `uses` are 2 for the grid's barrier, 4 for the ring, 8 for the heap, and 16 for a heap that
; outlasts the launch. All calls of the markers go.

@table = addrspace(1) constant i32 7
@tile = addrspace(3) global i32 poison
@saved = addrspace(1) global ptr null

declare void @__rockernel_needs_ring()
declare void @__rockernel_needs_heap()
declare void @__rockernel_needs_grid_barrier()

define internal void @send() {
  call void @__rockernel_needs_ring()
  ret void
}

define internal void @meet() {
  call void @__rockernel_needs_grid_barrier()
  ret void
}

; Neither a constant nor LDS is a static, so this uses nothing.
define void @quiet() {
  %value = load i32, ptr addrspace(1) @table
  store i32 %value, ptr addrspace(3) @tile
  ret void
}

; What its callees need counts: 4 + 2.
define void @prints() {
  call void @send()
  call void @meet()
  ret void
}

; Safe code without statics cannot keep an allocation: 8.
define void @allocates() {
  call void @__rockernel_needs_heap()
  ret void
}

; This one can: 8 + 16.
define void @keeps_memory(ptr %allocation) {
  call void @__rockernel_needs_heap()
  store ptr %allocation, ptr addrspace(1) @saved
  ret void
}

; Its pointer cannot come from another launch, so it uses nothing.
define void @calls_safely(ptr %function) {
  call void %function()
  ret void
}

; This pointer can, so it gets every service of the module but the grid's barrier: 4 + 8 + 16.
define void @calls_anything(ptr %function) {
  call void %function()
  ret void
}
