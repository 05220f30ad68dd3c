; passes: copy-kernels, drop-line-tables, keep-fast-entries, merge-branches
; line-tables: no
; kernel: both
; kernel: opposite
; kernel: loads
; kernel: panics

; Both tests skip to `done`, so one branch on `x_inside && y_inside` does.
define void @both(ptr addrspace(4) %arguments) {
start:
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %out = load ptr, ptr addrspace(4) %out.at
  %x.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %x = load i32, ptr addrspace(4) %x.at
  %y.at = getelementptr i8, ptr addrspace(4) %arguments, i64 76
  %y = load i32, ptr addrspace(4) %y.at
  call void @__rockernel_buffer(ptr %out, i64 1, i64 1, i64 1)
  %x_inside = icmp ult i32 %x, 100
  br i1 %x_inside, label %second, label %done
second:
  %y_inside = icmp ult i32 %y, 50
  br i1 %y_inside, label %body, label %done
body:
  store i32 1, ptr %out
  br label %done
done:
  ret void
}

; The first test skips when it is true, so the one branch skips on `x_inside || !y_inside`.
define void @opposite(ptr addrspace(4) %arguments) {
start:
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %out = load ptr, ptr addrspace(4) %out.at
  %x.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %x = load i32, ptr addrspace(4) %x.at
  %y.at = getelementptr i8, ptr addrspace(4) %arguments, i64 76
  %y = load i32, ptr addrspace(4) %y.at
  call void @__rockernel_buffer(ptr %out, i64 1, i64 1, i64 1)
  %x_inside = icmp ult i32 %x, 100
  br i1 %x_inside, label %done, label %second
second:
  %y_inside = icmp ult i32 %y, 50
  br i1 %y_inside, label %body, label %done
body:
  store i32 1, ptr %out
  br label %done
done:
  ret void
}

; The second test reads memory, which may be valid only after the first. The branches stay.
define void @loads(ptr addrspace(4) %arguments) {
start:
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %out = load ptr, ptr addrspace(4) %out.at
  %x.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %x = load i32, ptr addrspace(4) %x.at
  %y.at = getelementptr i8, ptr addrspace(4) %arguments, i64 76
  %y = load i32, ptr addrspace(4) %y.at
  call void @__rockernel_buffer(ptr %out, i64 1, i64 1, i64 1)
  %x_inside = icmp ult i32 %x, 100
  br i1 %x_inside, label %second, label %done
second:
  %stored = load i32, ptr %out
  %y_inside = icmp ult i32 %stored, 50
  br i1 %y_inside, label %body, label %done
body:
  store i32 1, ptr %out
  br label %done
done:
  ret void
}

; Branches to a panic are left to the passes for checks.
define void @panics(ptr addrspace(4) %arguments) {
start:
  %out.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %out = load ptr, ptr addrspace(4) %out.at
  %x.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %x = load i32, ptr addrspace(4) %x.at
  %y.at = getelementptr i8, ptr addrspace(4) %arguments, i64 76
  %y = load i32, ptr addrspace(4) %y.at
  call void @__rockernel_buffer(ptr %out, i64 1, i64 1, i64 1)
  %x_inside = icmp ult i32 %x, 100
  br i1 %x_inside, label %second, label %panic
second:
  %y_inside = icmp ult i32 %y, 50
  br i1 %y_inside, label %body, label %panic
body:
  store i32 1, ptr %out
  br label %done
panic:
  call void @__rockernel_panic_site(i32 1)
  unreachable
done:
  ret void
}

declare void @__rockernel_panic_site(i32) noreturn
declare void @__rockernel_buffer(ptr, i64, i64, i64)
