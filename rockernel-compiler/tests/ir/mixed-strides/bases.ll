; One base is indexed with two sizes, so the index of the larger is scaled to bytes.
define void @two_sizes(ptr %table, i64 %i, i64 %j) {
  %row = getelementptr inbounds [3 x i8], ptr %table, i64 %i
  %byte = getelementptr inbounds i8, ptr %table, i64 %j
  ret void
}

; The base is the same below a cast and a constant offset. Neither size is a byte, so both are scaled.
define void @through_a_cast(ptr %table, i64 %i, i64 %j) {
  %word = getelementptr i32, ptr %table, i64 %i
  %global = addrspacecast ptr %table to ptr addrspace(1)
  %later = getelementptr i8, ptr addrspace(1) %global, i64 16
  %short = getelementptr i16, ptr addrspace(1) %later, i64 %j
  ret void
}

; Two types of one size are no danger, and neither is another size on another base.
define void @one_size_each(ptr %words, ptr %bytes, i64 %i, i64 %j) {
  %word = getelementptr i32, ptr %words, i64 %i
  %same_size = getelementptr [4 x i8], ptr %words, i64 %j
  %byte = getelementptr i8, ptr %bytes, i64 %j
  ret void
}
