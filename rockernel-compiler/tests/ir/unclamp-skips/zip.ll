; passes: copy-kernels, drop-line-tables, limit-buffers, unclamp-skips
; line-tables: no
; kernel: short size=64,1,1
; kernel: any size=64,1,1

; The minimum goes.
define void @short(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %wide.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %wide = load i64, ptr addrspace(4) %wide.at
  %narrow.at = getelementptr i8, ptr addrspace(4) %arguments, i64 88
  %narrow = load i32, ptr addrspace(4) %narrow.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 8)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  %small = zext i32 %narrow to i64
  %room = sub i64 %len, %i
  %skipped = call i64 @llvm.umin.i64(i64 %room, i64 %small)
  %next = add i64 %i, %skipped
  %has_one = icmp ult i64 %next, %len
  br i1 %has_one, label %body, label %done
body:
  %element = getelementptr i64, ptr %data, i64 %next
  store i64 %skipped, ptr %element
  br label %done
done:
  ret void
}

; With this count the plain sum could wrap, so the minimum stays.
define void @any(ptr addrspace(4) %arguments) {
start:
  %data.at = getelementptr i8, ptr addrspace(4) %arguments, i64 64
  %data = load ptr, ptr addrspace(4) %data.at
  %len.at = getelementptr i8, ptr addrspace(4) %arguments, i64 72
  %len = load i64, ptr addrspace(4) %len.at
  %wide.at = getelementptr i8, ptr addrspace(4) %arguments, i64 80
  %wide = load i64, ptr addrspace(4) %wide.at
  %narrow.at = getelementptr i8, ptr addrspace(4) %arguments, i64 88
  %narrow = load i32, ptr addrspace(4) %narrow.at
  call void @__rockernel_buffer(ptr %data, i64 %len, i64 %len, i64 8)
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %i = zext i32 %local to i64
  %small = zext i32 %narrow to i64
  %room = sub i64 %len, %i
  %skipped = call i64 @llvm.umin.i64(i64 %room, i64 %wide)
  %next = add i64 %i, %skipped
  %has_one = icmp ult i64 %next, %len
  br i1 %has_one, label %body, label %done
body:
  %element = getelementptr i64, ptr %data, i64 %next
  store i64 %skipped, ptr %element
  br label %done
done:
  ret void
}

declare void @__rockernel_buffer(ptr, i64, i64, i64)
