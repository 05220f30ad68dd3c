//! Checks the numbers and positions that this module takes from LLVM's headers, against what LLVM reads and prints.

use super::{
    Attribute, Builder, Element, FloatPredicate, Linkage, Opcode, Ordering, Predicate, ScopeKind,
    Value,
};
use crate::error::Result;
use crate::testing::with_module;

/// Runs `test` on the instructions of a function with this body.
fn with_code(body: &str, test: impl FnOnce(&[Value<'_>])) -> Result<()> {
    let ir = format!(
        "define void @f(i1 %c, i32 %i, float %x, ptr %p, <2 x i32> %v, [2 x i32] %a) {{\n{body}\n}}"
    );
    with_module(&ir, "gfx942", |module| {
        test(&module.instructions());
        Ok(())
    })
}

#[test]
fn each_instruction_has_the_opcode_of_its_name() -> Result<()> {
    let integer = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor".split(' ');
    let float = "fadd fsub fmul fdiv frem".split(' ');
    let mut lines = Vec::from_iter(integer.map(|name| format!("{name} i32 %i, %i")));
    lines.extend(float.map(|name| format!("{name} float %x, %x")));
    lines.extend(
        "alloca i8, addrspace(5)
         load i8, ptr %p
         store i32 %i, ptr %p
         getelementptr i8, ptr %p, i32 %i
         trunc i32 %i to i8
         zext i32 %i to i64
         sext i32 %i to i64
         fptoui float %x to i32
         fptosi float %x to i32
         uitofp i32 %i to float
         sitofp i32 %i to float
         fptrunc float %x to half
         fpext float %x to double
         ptrtoint ptr %p to i64
         ptrtoaddr ptr %p to i64
         inttoptr i32 %i to ptr
         bitcast i32 %i to float
         addrspacecast ptr %p to ptr addrspace(1)
         icmp eq i32 %i, %i
         fcmp oeq float %x, %x
         call void %p()
         select i1 %c, i32 %i, i32 %i
         extractelement <2 x i32> %v, i32 0
         insertelement <2 x i32> %v, i32 %i, i32 0
         shufflevector <2 x i32> %v, <2 x i32> %v, <2 x i32> zeroinitializer
         extractvalue [2 x i32] %a, 0
         insertvalue [2 x i32] %a, i32 %i, 0
         fence acquire
         atomicrmw add ptr %p, i32 %i monotonic
         fneg float %x
         freeze i32 %i
         br label %a0\na0: br i1 %c, label %a1, label %a2\na1: unreachable\na2: switch i32 %i, label %a3 []\na3: phi i32 [0, %a2]
         ret void"
            .lines()
            .map(String::from),
    );
    with_code(&lines.join("\n"), |code| {
        assert_eq!(code.len(), lines.len());
        for (instruction, line) in code.iter().zip(&lines) {
            let written = line.split_whitespace().find(|word| !word.ends_with(':'));
            let found = instruction
                .opcode()
                .map(|opcode| format!("{opcode:?}").to_lowercase());
            assert_eq!(found.as_deref(), written);
        }
    })
}

#[test]
fn a_branch_has_its_successors_in_the_order_of_its_text() -> Result<()> {
    with_code(
        "br i1 %c, label %yes, label %no\nyes: ret void\nno: unreachable",
        |code| {
            let branch = code[0].as_branch().expect("a branch");
            assert_eq!(code[0].operands(), [branch.condition()]);
            assert_eq!(branch.condition().name(), "c");
            assert!(branch.successor(true).terminator().is(Opcode::Ret));
            assert!(branch.successor(false).terminator().is(Opcode::Unreachable));
        },
    )
}

#[test]
fn predicates_and_orderings_are_read_by_their_names() -> Result<()> {
    let body = "icmp ne i32 %i, 0\nicmp sle i32 %i, 0\nfcmp ueq float %x, 0.0
                fence release\natomicrmw fadd ptr %p, float %x seq_cst\nret void";
    with_code(body, |code| {
        assert_eq!(code[0].predicate(), Some(Predicate::Ne));
        assert_eq!(code[1].predicate(), Some(Predicate::Sle));
        assert_eq!(code[2].float_predicate(), Some(FloatPredicate::Ueq));
        assert_eq!(code[3].ordering(), Some(Ordering::Release));
        assert_eq!(code[4].ordering(), Some(Ordering::SequentiallyConsistent));
        assert!(code[4].is_atomic_float_addition());
    })
}

#[test]
fn a_vector_or_a_wide_constant_is_no_small_integer() -> Result<()> {
    let body = "add <2 x i32> %v, splat (i32 1)\nstore i128 18446744073709551617, ptr %p\nstore i128 5, ptr %p
                store bfloat 1.0, ptr %p\nret void";
    with_code(body, |code| {
        assert_eq!(code[0].operand(1).integer(), None);
        assert_eq!(code[1].operand(0).integer(), None);
        assert_eq!(code[2].operand(0).integer(), Some(5));
        assert_eq!(code[3].operand(0).element(), Element::BFloat);
    })
}

#[test]
fn attributes_and_linkage_print_as_their_names_say() -> Result<()> {
    with_module(
        "define amdgpu_kernel void @f() { ret void }",
        "gfx942",
        |module| {
            let function = module.expect_function("f")?;
            assert!(function.is_amd_kernel());
            let stop = Builder::before(function.entry_block().first()).assembly("");
            stop.add_attribute(Attribute::OnlyHiddenMemory);
            function.add_attribute(Attribute::NoMemory);
            function.set_linkage(Linkage::LinkOnceOdr);
            let printed = module.print();
            for text in [
                "memory(inaccessiblemem: readwrite)",
                "memory(none)",
                "define linkonce_odr",
            ] {
                assert!(printed.contains(text), "{printed}");
            }
            Ok(())
        },
    )
}

#[test]
fn a_scope_gives_its_function_file_and_position() -> Result<()> {
    let ir = r#"
        define void @f() !dbg !2 { ret void, !dbg !DILocation(line: 9, scope: !4) }
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!5}
        !0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !1)
        !1 = !DIFile(filename: "a.rs", directory: "/src", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f")
        !2 = distinct !DISubprogram(name: "f", linkageName: "_f", file: !1, line: 3, unit: !0, type: !DISubroutineType(types: !{}))
        !3 = distinct !DILexicalBlock(scope: !2, file: !1, line: 7, column: 5)
        !4 = !DILexicalBlockFile(scope: !3, file: !1, discriminator: 0)
        !5 = !{i32 2, !"Debug Info Version", i32 3}"#;
    with_module(ir, "gfx942", |module| {
        let location = module.instructions()[0].location().expect("a location");
        let ScopeKind::OtherFile(block) = location.scope().kind() else {
            panic!("the scope is not a block's other file");
        };
        assert!(
            matches!(block.kind(), ScopeKind::Block(parent) if matches!(parent.kind(), ScopeKind::Function))
        );
        assert_eq!(
            (location.line(), block.start(), block.function_line()),
            (9, (7, 5), 3)
        );
        assert_eq!(block.function_name().as_deref(), Some("f"));
        assert_eq!(block.function_symbol().as_deref(), Some("_f"));
        assert_eq!(block.file().to_str(), Some("/src/a.rs"));
        assert_eq!(
            block.file_checksum().as_deref(),
            Some("000102030405060708090a0b0c0d0e0f")
        );
        Ok(())
    })
}
