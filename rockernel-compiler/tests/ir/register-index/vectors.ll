; A variable index is limited, and a constant one is left alone.
define i32 @elements(<12 x i32> %array, i64 %index) {
  %written = insertelement <12 x i32> %array, i32 7, i64 %index
  %first = insertelement <12 x i32> %written, i32 8, i64 0
  %read = extractelement <12 x i32> %first, i64 %index
  ret i32 %read
}

; A slot becomes a vector first, and the back end may make no more.
define amdgpu_kernel void @slot(ptr addrspace(1) %out, i32 %index) {
  %array = alloca [12 x i32], addrspace(5)
  %element = getelementptr [12 x i32], ptr addrspace(5) %array, i32 0, i32 %index
  store i32 7, ptr addrspace(5) %element
  %first = load i32, ptr addrspace(5) %array
  store i32 %first, ptr addrspace(1) %out
  ret void
}
