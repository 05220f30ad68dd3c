; passes: copy-kernels, drop-line-tables, flatten-grid
; line-tables: no
; kernel: implied
; kernel: mentioned
; kernel: any_workgroup
; kernel: declared_workgroup size=8,1,8

; Only a linear index uses the grid's y axis. The copy requires one workgroup there, and stores 0 + 1.
define void @implied(ptr addrspace(4) %arguments) {
start:
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %out = load ptr, ptr addrspace(4) %out.at
  %rows.at = getelementptr i8, ptr addrspace(4) %arguments, i64 4
  %rows = load i32, ptr addrspace(4) %rows.at
  call void @__rockernel_buffer(ptr %out, i64 1, i64 1, i64 1)
  %row = call i32 @llvm.amdgcn.workgroup.id.y()
  %implied_row = call i32 @__rockernel_implied(i32 %row)
  %implied_rows = call i32 @__rockernel_implied(i32 %rows)
  %sum = add i32 %implied_row, %implied_rows
  store i32 %sum, ptr %out
  ret void
}

; This kernel also asks for the axis itself, so a launch is likely to use it. Only the marker goes.
define void @mentioned(ptr addrspace(4) %arguments) {
start:
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %out = load ptr, ptr addrspace(4) %out.at
  call void @__rockernel_buffer(ptr %out, i64 1, i64 1, i64 1)
  %row = call i32 @llvm.amdgcn.workgroup.id.y()
  %implied_row = call i32 @__rockernel_implied(i32 %row)
  %sum = add i32 %implied_row, %row
  store i32 %sum, ptr %out
  ret void
}

; A workgroup's axis is flattened too.
define void @any_workgroup(ptr addrspace(4) %arguments) {
start:
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %out = load ptr, ptr addrspace(4) %out.at
  call void @__rockernel_buffer(ptr %out, i64 1, i64 1, i64 1)
  %layer = call i32 @llvm.amdgcn.workitem.id.z()
  %implied_layer = call i32 @__rockernel_implied(i32 %layer)
  store i32 %implied_layer, ptr %out
  ret void
}

; It is not if the kernel declares its workgroup's size, which no launch can change.
define void @declared_workgroup(ptr addrspace(4) %arguments) {
start:
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %out = load ptr, ptr addrspace(4) %out.at
  call void @__rockernel_buffer(ptr %out, i64 1, i64 1, i64 1)
  %layer = call i32 @llvm.amdgcn.workitem.id.z()
  %implied_layer = call i32 @__rockernel_implied(i32 %layer)
  store i32 %implied_layer, ptr %out
  ret void
}

declare i32 @__rockernel_implied(i32) nounwind willreturn memory(none)
declare void @__rockernel_buffer(ptr, i64, i64, i64)
