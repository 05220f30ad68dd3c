; passes: keep-iterations, drop-line-tables
; line-tables: no
; rustc has given both loops one header. The outer loop gets its own, with an anchor to keep the two apart.
define void @loop_starts_with_a_loop() !dbg !142 {
entry:
  br label %header
header:
  %lanes = call i64 @__rockernel_wave_active(), !dbg !45
  %inner_ends = call i1 @mine(), !dbg !46
  br i1 %inner_ends, label %outer_latch, label %header, !dbg !46
outer_latch:
  %outer_ends = call i1 @mine(), !dbg !50
  br i1 %outer_ends, label %leave, label %header, !dbg !50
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

!142 = distinct !DISubprogram(name: "loop_starts_with_a_loop", file: !2, line: 42, type: !3, unit: !1, spFlags: DISPFlagDefinition)
!143 = distinct !DILexicalBlock(scope: !142, file: !2, line: 43, column: 5)
!144 = distinct !DILexicalBlock(scope: !143, file: !2, line: 44, column: 9)
!145 = distinct !DILexicalBlock(scope: !144, file: !2, line: 45, column: 13)
!146 = distinct !DILexicalBlock(scope: !144, file: !2, line: 46, column: 13)
!150 = distinct !DILexicalBlock(scope: !143, file: !2, line: 50, column: 9)

!45 = !DILocation(line: 45, scope: !145)
!46 = !DILocation(line: 46, scope: !146)
!50 = !DILocation(line: 50, scope: !150)
