; passes: keep-iterations, drop-line-tables
; line-tables: no
; The operation is written inside the loop. So the lanes that run it go on to an anchor at the end of the
; iteration, and leave only behind that. `after` is written outside, and must stay behind the anchor.
define void @plain_break() !dbg !104 {
entry:
  br label %header
header:
  %mine = call i1 @mine(), !dbg !6
  br i1 %mine, label %leave, label %header, !dbg !6
leave:
  %lanes = call i64 @__rockernel_wave_active(), !dbg !7
  call void @after(), !dbg !11
  ret void
}

; The control flow is the same, but the operation is written after the loop. Nothing changes.
define void @after_the_loop() !dbg !114 {
entry:
  br label %header
header:
  %mine = call i1 @mine(), !dbg !16
  br i1 %mine, label %leave, label %header, !dbg !16
leave:
  %lanes = call i64 @__rockernel_wave_active(), !dbg !20
  ret void
}

; No lane can pass this operation by, so the loop needs no anchor.
define void @in_every_iteration() !dbg !123 {
entry:
  br label %header
header:
  %lanes = call i64 @__rockernel_wave_active(), !dbg !25
  %mine = call i1 @mine(), !dbg !26
  br i1 %mine, label %leave, label %header, !dbg !26
leave:
  ret void
}

declare void @after()
declare i1 @mine()
declare i64 @__rockernel_wave_active()

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "source.rs", directory: "")
!3 = !DISubroutineType(types: !{})

!104 = distinct !DISubprogram(name: "plain_break", file: !2, line: 4, type: !3, unit: !1, spFlags: DISPFlagDefinition)
!105 = distinct !DILexicalBlock(scope: !104, file: !2, line: 5, column: 5)
!106 = distinct !DILexicalBlock(scope: !105, file: !2, line: 6, column: 9)
!107 = distinct !DILexicalBlock(scope: !106, file: !2, line: 7, column: 13)
!111 = distinct !DILexicalBlock(scope: !104, file: !2, line: 11, column: 5)
!114 = distinct !DISubprogram(name: "after_the_loop", file: !2, line: 14, type: !3, unit: !1, spFlags: DISPFlagDefinition)
!115 = distinct !DILexicalBlock(scope: !114, file: !2, line: 15, column: 5)
!116 = distinct !DILexicalBlock(scope: !115, file: !2, line: 16, column: 9)
!120 = distinct !DILexicalBlock(scope: !114, file: !2, line: 20, column: 5)
!123 = distinct !DISubprogram(name: "in_every_iteration", file: !2, line: 23, type: !3, unit: !1, spFlags: DISPFlagDefinition)
!124 = distinct !DILexicalBlock(scope: !123, file: !2, line: 24, column: 5)
!125 = distinct !DILexicalBlock(scope: !124, file: !2, line: 25, column: 9)
!126 = distinct !DILexicalBlock(scope: !124, file: !2, line: 26, column: 9)

!6 = !DILocation(line: 6, scope: !106)
!7 = !DILocation(line: 7, scope: !107)
!11 = !DILocation(line: 11, scope: !111)
!16 = !DILocation(line: 16, scope: !116)
!20 = !DILocation(line: 20, scope: !120)
!25 = !DILocation(line: 25, scope: !125)
!26 = !DILocation(line: 26, scope: !126)
