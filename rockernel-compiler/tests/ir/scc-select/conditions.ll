; A select shares this comparison of floats, so the branch gets a copy.
define float @floats(float %a, float %b) {
entry:
  %test = fcmp olt float %a, %b
  %result = select i1 %test, float %a, float 1.0
  br i1 %test, label %then, label %exit
then:
  br label %exit
exit:
  ret float %result
}

; The back end makes the same comparison for the minimum, so this branch gets a copy too.
define i64 @minimum(i64 %a, i64 %b) {
entry:
  %test = icmp ult i64 %a, %b
  %result = call i64 @llvm.umin.i64(i64 %a, i64 %b)
  br i1 %test, label %then, label %exit
then:
  br label %exit
exit:
  ret i64 %result
}

; Only the branch uses this comparison, so it stays.
define float @unshared(float %a, float %b) {
entry:
  %test = fcmp olt float %a, %b
  %result = fadd float %a, %b
  br i1 %test, label %then, label %exit
then:
  br label %exit
exit:
  ret float %result
}

; The scalar unit compares words that are in its registers, so this stays.
define i32 @words(ptr addrspace(4) %arguments) {
entry:
  %a = load i32, ptr addrspace(4) %arguments
  %b = call i32 @llvm.amdgcn.workgroup.id.x()
  %test = icmp ult i32 %a, %b
  %result = select i1 %test, i32 %a, i32 1
  br i1 %test, label %then, label %exit
then:
  br label %exit
exit:
  ret i32 %result
}

; It also tests 64 bits for equality, so this stays.
define i64 @equality(ptr addrspace(4) %arguments) {
entry:
  %a = load i64, ptr addrspace(4) %arguments
  %b = lshr i64 %a, 3
  %test = icmp eq i64 %a, %b
  %result = select i1 %test, i64 %a, i64 1
  br i1 %test, label %then, label %exit
then:
  br label %exit
exit:
  ret i64 %result
}

; A loaded byte is in a vector register, so this branch gets a copy.
define i32 @loaded(ptr addrspace(1) %bytes) {
entry:
  %byte = load i8, ptr addrspace(1) %bytes
  %test = icmp eq i8 %byte, 0
  %result = select i1 %test, i32 4, i32 0
  br i1 %test, label %then, label %exit
then:
  br label %exit
exit:
  ret i32 %result
}

; The back end makes a comparison of a truncation, so this branch gets one too.
define i32 @truncated(i32 %a) {
entry:
  %test = trunc i32 %a to i1
  %result = select i1 %test, i32 4, i32 0
  br i1 %test, label %then, label %exit
then:
  br label %exit
exit:
  ret i32 %result
}

; Each lane loads a byte of its own, so this branch is divergent, and stays.
define i32 @divergent(ptr addrspace(1) %bytes) {
entry:
  %index = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i8, ptr addrspace(1) %bytes, i32 %index
  %byte = load i8, ptr addrspace(1) %place
  %test = icmp eq i8 %byte, 0
  %result = select i1 %test, i32 4, i32 0
  br i1 %test, label %then, label %exit
then:
  br label %exit
exit:
  ret i32 %result
}

; A whole wave may load one byte here, so this branch gets a copy.
define i32 @of_the_wave(ptr addrspace(1) %bytes) {
entry:
  %index = call i32 @llvm.amdgcn.workitem.id.x()
  %wave = lshr i32 %index, 6
  %place = getelementptr i8, ptr addrspace(1) %bytes, i32 %wave
  %byte = load i8, ptr addrspace(1) %place
  %test = icmp eq i8 %byte, 0
  %result = select i1 %test, i32 4, i32 0
  br i1 %test, label %then, label %exit
then:
  br label %exit
exit:
  ret i32 %result
}
