; Every access is of a word, so the slot becomes an array of those.
define i32 @words(i32 %i) {
  %slot = alloca [128 x i8], align 4, addrspace(5)
  %element = getelementptr i32, ptr addrspace(5) %slot, i32 %i
  store i32 1, ptr addrspace(5) %element
  %first = load i32, ptr addrspace(5) %slot
  ret i32 %first
}

; This one is also read as a float, and stays.
define float @mixed(i32 %i) {
  %slot = alloca [128 x i8], align 4, addrspace(5)
  %element = getelementptr i32, ptr addrspace(5) %slot, i32 %i
  store i32 1, ptr addrspace(5) %element
  %first = load float, ptr addrspace(5) %slot
  ret float %first
}

; This one is read at any byte, and stays.
define i32 @unaligned(i32 %i) {
  %slot = alloca [128 x i8], align 4, addrspace(5)
  %element = getelementptr i8, ptr addrspace(5) %slot, i32 %i
  %word = load i32, ptr addrspace(5) %element, align 1
  ret i32 %word
}
