; The variable mask gets a copy of the index, with its range. The constant shift keeps the index itself.
define amdgpu_kernel void @variable(ptr addrspace(1) %out, i32 %mask) #0 !reqd_work_group_size !0 {
  %index = call i32 @llvm.amdgcn.workitem.id.x()
  %wave = lshr i32 %index, 5
  %place = and i32 %index, %mask
  %sum = add i32 %wave, %place
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

; A kernel with only constant masks is left alone.
define amdgpu_kernel void @constant(ptr addrspace(1) %out) #0 !reqd_work_group_size !0 {
  %index = call i32 @llvm.amdgcn.workitem.id.x()
  %first = and i32 %index, 32
  %sum = add i32 %index, %first
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

; Without a declared size the back end concludes nothing, so this is left alone.
define amdgpu_kernel void @any_size(ptr addrspace(1) %out, i32 %mask) {
  %index = call i32 @llvm.amdgcn.workitem.id.x()
  %place = and i32 %index, %mask
  store i32 %place, ptr addrspace(1) %out
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="64,64" }

!0 = !{i32 64, i32 1, i32 1}
