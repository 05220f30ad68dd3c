; passes: keep-iterations, drop-line-tables
; line-tables: no
; The result ends the caller's loop, so inlining could move the operation out of it. An anchor comes before
; the return.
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

; The call runs in every iteration, so the loop itself is left alone.
define void @retry() !dbg !174 {
entry:
  br label %header
header:
  %done = call i1 @try_once(), !dbg !76
  br i1 %done, label %leave, label %header, !dbg !76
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

!166 = distinct !DISubprogram(name: "try_once", file: !2, line: 66, type: !3, unit: !1, spFlags: DISPFlagDefinition)
!167 = distinct !DILexicalBlock(scope: !166, file: !2, line: 67, column: 5)
!168 = distinct !DILexicalBlock(scope: !167, file: !2, line: 68, column: 9)
!174 = distinct !DISubprogram(name: "retry", file: !2, line: 74, type: !3, unit: !1, spFlags: DISPFlagDefinition)
!175 = distinct !DILexicalBlock(scope: !174, file: !2, line: 75, column: 5)
!176 = distinct !DILexicalBlock(scope: !175, file: !2, line: 76, column: 9)

!67 = !DILocation(line: 67, scope: !167)
!68 = !DILocation(line: 68, scope: !168)
!76 = !DILocation(line: 76, scope: !176)
