declare void @end_wave()
declare void @raise_flag(i1)
declare void @__rockernel_panic_formatted(i32) noreturn

define void @__rockernel_leave_wave() noinline noreturn {
  call void @end_wave()
  unreachable
}

define void @__rockernel_raise_panic_flag(i1 %condition) noinline {
  call void @raise_flag(i1 %condition)
  ret void
}

; The panic flag's two routines are inlined and go. A panic that runs `fmt` methods stays a call.
define amdgpu_kernel void @waits(i1 %fails) {
start:
  call void @__rockernel_raise_panic_flag(i1 %fails)
  br i1 %fails, label %fail, label %leave
fail:
  call void @__rockernel_panic_formatted(i32 1)
  unreachable
leave:
  call void @__rockernel_leave_wave()
  unreachable
}
