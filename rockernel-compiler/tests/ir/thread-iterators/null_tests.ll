declare void @visit(ptr)

; A pointer that steps through a local array is never null, so the test and its branch go.
define void @local_array(i1 %again) {
start:
  %array = alloca [16 x i8], addrspace(5)
  %first = addrspacecast ptr addrspace(5) %array to ptr
  br label %header
header:
  %item = phi ptr [ %first, %start ], [ %following, %body ]
  %is.none = icmp eq ptr %item, null
  br i1 %is.none, label %exit, label %body
body:
  call void @visit(ptr %item)
  %following = getelementptr inbounds i8, ptr %item, i64 4
  br i1 %again, label %header, label %exit
exit:
  ret void
}

; This pointer may be the argument, so its test stays.
define i1 @local_or_not(i1 %is.local, ptr %other) {
  %array = alloca [16 x i8], addrspace(5)
  %first = addrspacecast ptr addrspace(5) %array to ptr
  %item = select i1 %is.local, ptr %first, ptr %other
  call void @visit(ptr %item)
  %is.none = icmp eq ptr %item, null
  ret i1 %is.none
}

; An offset that may leave the array may reach null, so this test stays too.
define i1 @wrapping_offset(i64 %offset) {
  %array = alloca [16 x i8], addrspace(5)
  %first = addrspacecast ptr addrspace(5) %array to ptr
  %item = getelementptr i8, ptr %first, i64 %offset
  call void @visit(ptr %item)
  %is.some = icmp ne ptr %item, null
  ret i1 %is.some
}
