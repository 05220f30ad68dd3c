; passes: copy-kernels, drop-line-tables, join-range-tests
; line-tables: no
; kernel: small size=64,1,1
; kernel: huge size=64,1,1

; The first test goes.
define void @small(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %any.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %any = load i32, ptr addrspace(4) %any.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %small = and i32 %any, 255
  %is_before = icmp ult i32 %x, %small
  br i1 %is_before, label %done, label %second
second:
  %place = sub nuw i32 %x, %small
  %is_inside = icmp ult i32 %place, 16
  br i1 %is_inside, label %body, label %done
body:
  store i32 %place, ptr %data
  br label %done
done:
  ret void
}

; From a start near 2³² the difference would wrap into the window, so both tests stay.
define void @huge(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %any.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %any = load i32, ptr addrspace(4) %any.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 4)
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %small = and i32 %any, 255
  %is_before = icmp ult i32 %x, %any
  br i1 %is_before, label %done, label %second
second:
  %place = sub nuw i32 %x, %any
  %is_inside = icmp ult i32 %place, 16
  br i1 %is_inside, label %body, label %done
body:
  store i32 %place, ptr %data
  br label %done
done:
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
