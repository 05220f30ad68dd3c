; target: sm_80

; The entry, the name and its length, the fingerprint, the bytes of the arguments, the workgroup size, the bytes of
; the stack, and the options.
%KernelRecord = type <{ ptr, ptr, [8 x i8], [8 x i8], [4 x i8], [12 x i8], [4 x i8], [4 x i8] }>

@first.name = private constant [13 x i8] c"kernels::fill"
@first.record = constant %KernelRecord <{
  ptr @entry, ptr @first.name, [8 x i8] c"\0D\00\00\00\00\00\00\00", [8 x i8] c"\07\00\00\00\00\00\00\00",
  [4 x i8] c"\50\00\00\00", [12 x i8] zeroinitializer,
  [4 x i8] zeroinitializer, [4 x i8] zeroinitializer
}>, section ".rockernel.kernels"

@second.name = private constant [13 x i8] c"kernels::fill"
@second.record = constant %KernelRecord <{
  ptr @entry, ptr @second.name, [8 x i8] c"\0D\00\00\00\00\00\00\00", [8 x i8] c"\07\00\00\00\00\00\00\00",
  [4 x i8] c"\50\00\00\00", [12 x i8] zeroinitializer,
  [4 x i8] zeroinitializer, [4 x i8] zeroinitializer
}>, section ".rockernel.kernels"

; Two records name this entry, which is refused.
define void @entry(ptr %block) {
  ret void
}
