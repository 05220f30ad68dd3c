declare void @report(i32, i64)
declare void @work()

define void @__rockernel_panic_site(i32 %offset, i64 %value) noinline noreturn {
  call void @report(i32 %offset, i64 %value)
  unreachable
}

; The routine is inlined once, with a phi for each argument, and then goes.
define amdgpu_kernel void @merged(i1 %first_passes, i1 %second_passes, i64 %a, i64 %b) {
start:
  br i1 %first_passes, label %next, label %first_fails
next:
  call void @work()
  br i1 %second_passes, label %done, label %second_fails
first_fails:
  call void @__rockernel_panic_site(i32 0, i64 %a)
  unreachable
second_fails:
  call void @__rockernel_panic_site(i32 9, i64 %b)
  unreachable
done:
  ret void
}
