; line-tables: no

; The build wants none, so the line table goes.
define amdgpu_kernel void @counts(ptr %cell) !dbg !4 {
  %old = atomicrmw add ptr %cell, i32 1 monotonic, !dbg !DILocation(line: 1, scope: !4)
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "lib.rs", directory: "")
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "counts", file: !2, type: !3, unit: !1, spFlags: DISPFlagDefinition)
