; target: gfx942

@shared = addrspace(3) global i32 poison

; Line 1 is from a fixed place, and only a `select` takes its value: it is speculative, column 65307.
; The next load has no line, and gets line 3 from its use: it is moved, column 65308.
; The value of line 4 is stored whatever happens, so that load keeps its column.
define amdgpu_kernel void @loads(ptr %buffer, i1 %is.wanted) !dbg !4 {
  %speculative = load i32, ptr addrspace(3) @shared, !dbg !DILocation(line: 1, scope: !4)
  %chosen = select i1 %is.wanted, i32 %speculative, i32 0, !dbg !DILocation(line: 2, scope: !4)
  %moved = load i32, ptr %buffer
  %sum = add i32 %chosen, %moved, !dbg !DILocation(line: 3, scope: !4)
  %plain = load i32, ptr addrspace(3) @shared, !dbg !DILocation(line: 4, scope: !4)
  store i32 %plain, ptr %buffer
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "lib.rs", directory: "")
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "loads", file: !2, type: !3, unit: !1, spFlags: DISPFlagDefinition)
