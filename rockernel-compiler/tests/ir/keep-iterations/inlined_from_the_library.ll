; passes: keep-iterations, drop-line-tables
; line-tables: no
; rustc has inlined `rockernel_device::sum`, which has a branch. It counts as one operation that runs in every
; iteration, so nothing changes.
define void @in_every_iteration(i1 %is_whole) !dbg !123 {
entry:
  br label %header
header:
  br i1 %is_whole, label %latch, label %general, !dbg !201
general:
  %lanes = call i64 @__rockernel_wave_active(), !dbg !201
  br label %latch
latch:
  %mine = call i1 @mine(), !dbg !26
  br i1 %mine, label %leave, label %header, !dbg !26
leave:
  ret void
}

declare i1 @mine()
declare i64 @__rockernel_wave_active()

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "source.rs", directory: "")
!3 = !DISubroutineType(types: !{})

!123 = distinct !DISubprogram(name: "in_every_iteration", file: !2, line: 23, type: !3, unit: !1, spFlags: DISPFlagDefinition)
!124 = distinct !DILexicalBlock(scope: !123, file: !2, line: 24, column: 5)
!125 = distinct !DILexicalBlock(scope: !124, file: !2, line: 25, column: 9)
!126 = distinct !DILexicalBlock(scope: !124, file: !2, line: 26, column: 9)

!26 = !DILocation(line: 26, scope: !126)

!200 = distinct !DISubprogram(name: "sum", linkageName: "_RNvC16rockernel_device3sum", file: !2, type: !3, unit: !1, spFlags: DISPFlagDefinition)
!201 = !DILocation(line: 1, scope: !200, inlinedAt: !DILocation(line: 25, scope: !125))
