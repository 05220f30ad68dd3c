; passes: keep-iterations, drop-line-tables
; line-tables: no
; The barrier runs in every iteration, but the next one must see the store of the lanes that leave. So the
; store moves before an anchor, whose argument of 1 says that it orders memory.
define void @take_turns(ptr %total) !dbg !132 {
entry:
  br label %header
header:
  call void @barrier(), !dbg !34
  %mine = call i1 @mine(), !dbg !35
  br i1 %mine, label %leave, label %header, !dbg !35
leave:
  store i32 1, ptr %total, !dbg !36
  ret void
}

define void @barrier() {
  %lanes = call i64 @__rockernel_wave_active()
  call void @__rockernel_wave_barrier(i64 %lanes)
  ret void
}

declare void @__rockernel_wave_barrier(i64)
declare i1 @mine()
declare i64 @__rockernel_wave_active()

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "source.rs", directory: "")
!3 = !DISubroutineType(types: !{})

!132 = distinct !DISubprogram(name: "take_turns", file: !2, line: 32, type: !3, unit: !1, spFlags: DISPFlagDefinition)
!133 = distinct !DILexicalBlock(scope: !132, file: !2, line: 33, column: 5)
!134 = distinct !DILexicalBlock(scope: !133, file: !2, line: 34, column: 9)
!135 = distinct !DILexicalBlock(scope: !133, file: !2, line: 35, column: 9)
!136 = distinct !DILexicalBlock(scope: !135, file: !2, line: 36, column: 13)

!34 = !DILocation(line: 34, scope: !134)
!35 = !DILocation(line: 35, scope: !135)
!36 = !DILocation(line: 36, scope: !136)
