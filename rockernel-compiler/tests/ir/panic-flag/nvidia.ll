; target: sm_80

declare void @__rockernel_leave_wave() noreturn
declare void @__rockernel_raise_panic_flag(ptr, i1, i1)
declare void @__rockernel_panic_site(i32) noreturn

; NVIDIA's lanes make progress each by itself, so nothing changes.
define ptx_kernel void @waits(ptr %header, i1 %in_range) {
start:
  br i1 %in_range, label %leave, label %fail
leave:
  call void @__rockernel_leave_wave()
  unreachable
fail:
  call void @__rockernel_panic_site(i32 0)
  unreachable
}
