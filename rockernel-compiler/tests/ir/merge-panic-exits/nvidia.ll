; target: sm_80

declare void @report(i32, i64)
declare void @work()

define void @__rockernel_panic_site(i32 %offset, i64 %value) noinline noreturn {
  call void @report(i32 %offset, i64 %value)
  unreachable
}

; On NVIDIA each call stays.
define ptx_kernel void @separate(i1 %first_passes, i1 %second_passes, i64 %a, i64 %b) {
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

; Not in a function that may recurse.
define void @recursive(i1 %passes) "rockernel-checks-stack" {
start:
  br i1 %passes, label %next, label %fails
next:
  call void @recursive(i1 false)
  ret void
fails:
  call void @__rockernel_panic_site(i32 4, i64 0)
  unreachable
}
