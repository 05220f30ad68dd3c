//! The debug information of a function that the compiler writes as text.
//!
//! Code that is inlined into a function without any loses its lines, and the emulator's checker needs those.

use rockernel_code_object::GENERATED_FILE;

/// The number of the first metadata node after those of the [`prelude`].
pub(crate) const FIRST_NODE: usize = 4;

/// What all functions of one text share.
pub(crate) fn prelude() -> String {
    format!(
        r#"
!llvm.dbg.cu = !{{!0}}
!llvm.module.flags = !{{!3}}
!0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !1, isOptimized: true, emissionKind: LineTablesOnly, nameTableKind: None)
!1 = !DIFile(filename: "{GENERATED_FILE}", directory: "")
!2 = !DISubroutineType(types: !{{}})
!3 = !{{i32 2, !"Debug Info Version", i32 3}}
"#
    )
}

/// Defines `!node`, for a function that names it with `!dbg`.
pub(crate) fn subprogram(symbol: &str, node: usize) -> String {
    format!(
        r#"!{node} = distinct !DISubprogram(name: "{symbol}", file: !1, line: 1, type: !2, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)"#
    )
}

/// The debug location of an instruction in the function whose debug information is `!node`.
pub(crate) fn location(node: usize) -> String {
    format!("!dbg !DILocation(line: 1, scope: !{node})")
}
