; optimized: yes
; passes: copy-kernels, drop-line-tables, limit-buffers, estimate-widths
; line-tables: no
; kernel: operands size=64,1,1

; The clamped sum must fit, and the divisor must not be negative. The hash and the loaded number are left alone.
define void @operands(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %radius.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %radius = load i64, ptr addrspace(4) %radius.at
  %divisor.at = getelementptr i8, ptr addrspace(4) %arguments, i64 88
  %divisor = load i32, ptr addrspace(4) %divisor.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  %far = add i64 %i, %radius
  %clamped = call i64 @llvm.umin.i64(i64 %far, i64 %len)
  store volatile i64 %clamped, ptr %data
  %quotient = sdiv i32 %local, %divisor
  store volatile i32 %quotient, ptr %data
  %hash = mul i64 %far, 6364136223846793005
  %uniform = uitofp i64 %hash to float
  store volatile float %uniform, ptr %data
  %loaded = load volatile i64, ptr %data
  %rest = urem i64 %loaded, 7
  store volatile i64 %rest, ptr %data
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
