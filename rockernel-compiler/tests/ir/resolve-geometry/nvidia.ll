; target: sm_80
; kernel: sized size=16,4,1
; kernel: free
; kernel: calling

; The declared size answers three of these, and bounds the fourth. Nothing else asks for the header.
define ptx_kernel void @sized(ptr %block) {
  call void @__rockernel_enter(ptr %block)
  %width = call i32 @__rockernel_block_x()
  %items = call i32 @__rockernel_workgroup_items()
  %z = call i32 @__rockernel_local_z()
  %y = call noundef i32 @__rockernel_local_y()
  call void @use(i32 %width, i32 %items, i32 %z, i32 %y)
  ret void
}

; Sizes are loaded from the kernel's own argument block, and positions are the hardware's.
define ptx_kernel void @free(ptr %block) {
  call void @__rockernel_enter(ptr %block)
  %height = call i32 @__rockernel_block_y()
  %groups = call i32 @__rockernel_grid_z()
  %x = call i32 @__rockernel_local_x()
  %group = call i32 @__rockernel_group_y()
  call void @use(i32 %height, i32 %groups, i32 %x, i32 %group)
  ret void
}

; The kernel leaves the address of its block in shared memory.
define ptx_kernel void @calling(ptr %block) {
  call void @__rockernel_enter(ptr %block)
  %count = call i64 @count()
  ret void
}

; A function finds the header there.
define i64 @count() noinline {
  %count = call i64 @__rockernel_work_items()
  ret i64 %count
}

declare void @use(i32, i32, i32, i32)
declare void @__rockernel_enter(ptr)
declare i32 @__rockernel_block_x()
declare i32 @__rockernel_block_y()
declare i32 @__rockernel_workgroup_items()
declare i32 @__rockernel_local_x()
declare i32 @__rockernel_local_y()
declare i32 @__rockernel_local_z()
declare i32 @__rockernel_grid_z()
declare i32 @__rockernel_group_y()
declare i64 @__rockernel_work_items()

; A call through a pointer may lead to such a function too.
define ptx_kernel void @indirect(ptr %block) {
  call void @__rockernel_enter(ptr %block)
  %callback = load ptr, ptr %block
  call void %callback()
  ret void
}
