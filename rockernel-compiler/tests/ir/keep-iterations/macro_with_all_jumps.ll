; passes: keep-iterations, drop-line-tables
; line-tables: no
; all-jumps: yes

; The jump into the loop has the loop's own scope, and that holds the operation. So it moves before an anchor.
define void @loop_from_a_macro() !dbg !156 {
entry:
  br label %header, !dbg !57
header:
  %mine = call i1 @mine(), !dbg !58
  br i1 %mine, label %leave, label %header, !dbg !58
leave:
  %lanes = call i64 @__rockernel_wave_active(), !dbg !61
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

!156 = distinct !DISubprogram(name: "loop_from_a_macro", file: !2, line: 56, type: !3, unit: !1, spFlags: DISPFlagDefinition)
!157 = distinct !DILexicalBlock(scope: !156, file: !2, line: 57, column: 5)
!158 = distinct !DILexicalBlock(scope: !157, file: !2, line: 58, column: 9)
!161 = distinct !DILexicalBlock(scope: !157, file: !2, line: 61, column: 9)

!57 = !DILocation(line: 57, scope: !157)
!58 = !DILocation(line: 58, scope: !158)
!61 = !DILocation(line: 61, scope: !161)
