; target: sm_80

; The entry, the name and its length, the fingerprint, the bytes of the arguments, the workgroup size, the bytes of
; the stack, and the options.
%KernelRecord = type <{ ptr, ptr, [8 x i8], [8 x i8], [4 x i8], [12 x i8], [4 x i8], [4 x i8] }>
; The static, the name and its length, the fingerprint, and the size.
%StaticRecord = type <{ ptr, ptr, [8 x i8], [8 x i8], [8 x i8] }>

@fill.name = private constant [13 x i8] c"kernels::fill"
@fill.record = constant %KernelRecord <{
  ptr @entry, ptr @fill.name, [8 x i8] c"\0D\00\00\00\00\00\00\00", [8 x i8] c"\07\00\00\00\00\00\00\00",
  [4 x i8] c"\50\00\00\00", [12 x i8] zeroinitializer,
  [4 x i8] zeroinitializer, [4 x i8] zeroinitializer
}>, section ".rockernel.kernels"

@gain = global i32 1
@gain.name = private constant [11 x i8] c"other::GAIN"
@gain.record = constant %StaticRecord <{
  ptr @gain, ptr @gain.name, [8 x i8] c"\0B\00\00\00\00\00\00\00", [8 x i8] c"\09\00\00\00\00\00\00\00",
  [8 x i8] c"\04\00\00\00\00\00\00\00"
}>, section ".rockernel.statics"

define void @entry(ptr %block) {
  %gain = call i32 @read_gain()
  ret void
}

; The host would write the other crate's copy of the static, so the kernel is refused.
define i32 @read_gain() {
  %gain = load i32, ptr @gain
  ret i32 %gain
}
