; passes: keep-iterations, drop-line-tables
; line-tables: no
; No loop calls this, so it needs no anchor.
define i1 @try_once() !dbg !166 {
entry:
  %mine = call i1 @mine(), !dbg !67
  br i1 %mine, label %chosen, label %end, !dbg !67
chosen:
  %lanes = call i64 @__rockernel_wave_active(), !dbg !68
  br label %end
end:
  ret i1 %mine
}

declare i1 @mine()
declare i64 @__rockernel_wave_active()

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "source.rs", directory: "")
!3 = !DISubroutineType(types: !{})

!166 = distinct !DISubprogram(name: "try_once", file: !2, line: 66, type: !3, unit: !1, spFlags: DISPFlagDefinition)
!167 = distinct !DILexicalBlock(scope: !166, file: !2, line: 67, column: 5)
!168 = distinct !DILexicalBlock(scope: !167, file: !2, line: 68, column: 9)

!67 = !DILocation(line: 67, scope: !167)
!68 = !DILocation(line: 68, scope: !168)
