; target: sm_80

; The entry, the name and its length, the fingerprint, the bytes of the arguments, the workgroup size, the bytes of
; the stack, and the options.
%KernelRecord = type <{ ptr, ptr, [8 x i8], [8 x i8], [4 x i8], [12 x i8], [4 x i8], [4 x i8] }>
; The static, the name and its length, the fingerprint, and the size.
%StaticRecord = type <{ ptr, ptr, [8 x i8], [8 x i8], [8 x i8] }>

; Workgroups of 16 by 8, a stack of 512 bytes, and `fuse`. The kernels are listed by name, so this comes second.
@tile.name = private constant [13 x i8] c"kernels::tile"
@tile.record = constant %KernelRecord <{
  ptr @tile_entry, ptr @tile.name, [8 x i8] c"\0D\00\00\00\00\00\00\00", [8 x i8] c"\07\00\00\00\00\00\00\00",
  [4 x i8] c"\50\00\00\00", [12 x i8] c"\10\00\00\00\08\00\00\00\01\00\00\00",
  [4 x i8] c"\00\02\00\00", [4 x i8] c"\02\00\00\00"
}>, section ".rockernel.kernels"

; No workgroup size. A symbol cannot spell this name, so it gets a digest.
@fill.name = private constant [17 x i8] c"kernels::fill<u8>"
@fill.record = constant %KernelRecord <{
  ptr @fill_entry, ptr @fill.name, [8 x i8] c"\11\00\00\00\00\00\00\00", [8 x i8] c"\07\00\00\00\00\00\00\00",
  [4 x i8] c"\50\00\00\00", [12 x i8] zeroinitializer,
  [4 x i8] zeroinitializer, [4 x i8] zeroinitializer
}>, section ".rockernel.kernels"

; This kernel is in the bundle of its own crate.
@other.name = private constant [10 x i8] c"other::sum"
@other.record = constant %KernelRecord <{
  ptr @other_entry, ptr @other.name, [8 x i8] c"\0A\00\00\00\00\00\00\00", [8 x i8] c"\07\00\00\00\00\00\00\00",
  [4 x i8] c"\50\00\00\00", [12 x i8] zeroinitializer,
  [4 x i8] zeroinitializer, [4 x i8] zeroinitializer
}>, section ".rockernel.kernels"

; The static gets its symbol, and the host may write it.
@gain = internal global i32 1
@gain.name = private constant [13 x i8] c"kernels::GAIN"
@gain.record = constant %StaticRecord <{
  ptr @gain, ptr @gain.name, [8 x i8] c"\0D\00\00\00\00\00\00\00", [8 x i8] c"\09\00\00\00\00\00\00\00",
  [8 x i8] c"\04\00\00\00\00\00\00\00"
}>, section ".rockernel.statics"

; It is named after its kernel.
define void @tile_entry(ptr %block) {
  ret void
}

; So is this one.
define void @fill_entry(ptr %block) {
  ret void
}

; This one keeps its name.
define void @other_entry(ptr %block) {
  ret void
}
