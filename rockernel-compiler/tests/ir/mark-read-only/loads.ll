declare void @__rockernel_read_only(ptr)

; The marker goes, and the loads behind offsets and casts are marked. That from the other buffer is not.
define void @offsets(ptr addrspace(1) %buffer, ptr %other, i64 %offset) {
  %input = addrspacecast ptr addrspace(1) %buffer to ptr
  call void @__rockernel_read_only(ptr %input)
  %first = load i32, ptr %input
  %element = getelementptr i8, ptr %input, i64 %offset
  %global = addrspacecast ptr %element to ptr addrspace(1)
  %later = load i32, ptr addrspace(1) %global
  %writable = load i32, ptr %other
  ret void
}

; A pointer that a loop advances stays in its buffer.
define void @walk(ptr %input, i1 %again) {
start:
  call void @__rockernel_read_only(ptr %input)
  br label %loop
loop:
  %cursor = phi ptr [ %input, %start ], [ %next, %loop ]
  %value = load i32, ptr %cursor
  %next = getelementptr i8, ptr %cursor, i64 4
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; A choice counts only if both pointers are read-only, and so does what is made from it.
define void @choices(ptr %a, ptr %b, ptr %other, i1 %first) {
  call void @__rockernel_read_only(ptr %a)
  call void @__rockernel_read_only(ptr %b)
  %either = select i1 %first, ptr %a, ptr %b
  %marked = load i32, ptr %either
  %mixed = select i1 %first, ptr %a, ptr %other
  %behind = getelementptr i8, ptr %mixed, i64 4
  %unmarked = load i32, ptr %behind
  ret void
}

; Volatile and atomic loads are left alone, and so is a load through a pointer that the buffer holds.
define void @special(ptr %input) {
  call void @__rockernel_read_only(ptr %input)
  %volatile = load volatile i32, ptr %input
  %atomic = load atomic i32, ptr %input monotonic, align 4
  %pointer = load ptr, ptr %input
  %pointee = load i32, ptr %pointer
  ret void
}
