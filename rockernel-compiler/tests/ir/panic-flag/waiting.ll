declare void @__rockernel_leave_wave() noreturn
declare void @__rockernel_raise_panic_flag(ptr, i1, i1)
declare void @__rockernel_panic_site(i32) noreturn
declare void @__rockernel_panic_formatted.specialized.1() noreturn

; Both checks raise the flag first, each for the value of its condition that panics. The branch in `fail` does not,
; since the flag is up by then. The work-item that stops waiting returns.
define amdgpu_kernel void @waits(ptr addrspace(4) %header, i1 %in_range, i1 %is_zero, i1 %is_odd, i1 %gives_up) {
start:
  br i1 %in_range, label %divide, label %fail
divide:
  br i1 %is_zero, label %fail_richly, label %wait
wait:
  br i1 %gives_up, label %leave, label %done
leave:
  call void @__rockernel_leave_wave()
  unreachable
fail:
  br i1 %is_odd, label %fail_plainly, label %fail_richly
fail_plainly:
  call void @__rockernel_panic_site(i32 0)
  unreachable
fail_richly:
  call void @__rockernel_panic_formatted.specialized.1()
  unreachable
done:
  ret void
}

; A `switch` first becomes branches, so that its case that panics raises the flag too.
define amdgpu_kernel void @switches(ptr addrspace(4) %header, i32 %case) {
start:
  switch i32 %case, label %leave [ i32 3, label %fail ]
leave:
  call void @__rockernel_leave_wave()
  unreachable
fail:
  call void @__rockernel_panic_site(i32 0)
  unreachable
}

; No lane waits here, so nothing changes.
define amdgpu_kernel void @never_waits(ptr addrspace(4) %header, i1 %in_range) {
start:
  br i1 %in_range, label %done, label %fail
fail:
  call void @__rockernel_panic_site(i32 0)
  unreachable
done:
  ret void
}
