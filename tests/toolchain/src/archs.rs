//! `build-kernels`, judged by LLVM's own tools.

use rockernel_code_object::CodeObject;
use test_harness::{Outcome, Test, assert_fails, assert_mentions, tests, tools};

use crate::images::{self, build_kernels};

pub fn tests() -> Vec<Test> {
    tests![
        llvm_accepts_the_code_object_of_every_arch,
        target_features_reach_the_code_object,
        every_kernel_crate_builds_for_every_family,
        a_wrong_arch_or_crate_is_named_with_the_right_ones,
    ]
}

const EVERY_ARCH: [&str; 16] = [
    "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100",
    "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1200", "gfx1201",
];

fn read_elf(path: &std::path::Path) -> Outcome<String> {
    let text = tools::output(
        tools::llvm("llvm-readelf")?
            .args(["--file-header", "--notes", "--sections"])
            .arg(path),
    )?;
    Ok(text.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn llvm_accepts_the_code_object_of_every_arch() -> Outcome {
    let out = tempfile::tempdir()?;
    let printed = tools::output(build_kernels(out.path()).args(["--package", "example-kernels"]))?;
    let folder = out.path().join("example-kernels");
    assert_mentions(
        std::fs::read_to_string(folder.join("sm_70.ptx"))?,
        &[".target sm_70", ".entry example_kernels__blur__blur"],
    );
    assert_mentions(&printed, &["VGPRs", "SGPRs", "LDS", "scratch", "occupancy"]);
    for arch in EVERY_ARCH {
        let path = folder.join(format!("{arch}.hsaco"));
        let elf = read_elf(&path)?;
        let wave = if arch.len() == 6 { 64 } else { 32 };
        // ABI version 3 is code object v5.
        let expected = [
            "ABI Version: 3 ",
            " .symtab ",
            &format!("amdgcn-amd-amdhsa--{arch} "),
            &format!(".wavefront_size: {wave} "),
        ];
        assert_mentions(&elf, &expected);
        let code = tools::disassemble(&std::fs::read(&path)?)?;
        assert!(
            code.contains("s_endpgm") && !code.contains(".long") && !code.contains("<unknown>"),
            "{arch}"
        );

        // A bounds check, with its panic, costs no scratch, no dynamic stack and none of HIP's hidden arguments.
        let image = std::fs::read(&path)?;
        let object = CodeObject::parse(&image)?;
        let mut saxpy = object.kernels().iter().map(|kernel| &kernel.metadata);
        let saxpy = saxpy
            .find(|kernel| kernel.name.ends_with("__saxpy"))
            .ok_or(arch)?;
        assert_eq!(
            (saxpy.scratch_bytes, saxpy.uses_dynamic_stack),
            (0, false),
            "{arch}"
        );
        assert!(
            !saxpy.arguments.iter().any(|argument| argument.is_hidden()),
            "{arch}"
        );
        assert!(!elf.contains("hidden_hostcall_buffer"), "{arch}");

        // The table's row for the blur says what LLVM reads: its two arrays take 44 * (44 + 32) floats.
        let rows = printed
            .lines()
            .map(|row| row.split_whitespace().collect::<Vec<_>>());
        let row = rows
            .into_iter()
            .find(|row| row.starts_with(&["example_kernels::blur::blur", arch, "general"]))
            .ok_or(arch)?;
        assert_eq!(row[5], "13376");
        let blur = elf
            .split_once(".name: example_kernels__blur__blur ")
            .ok_or(arch)?
            .1;
        let field = |name: &str| {
            blur.split_once(name)
                .and_then(|(_, rest)| rest.split(' ').nth(1))
        };
        assert_eq!(
            [
                field(".vgpr_count:"),
                field(".sgpr_count:"),
                field(".private_segment_fixed_size:")
            ],
            [row[3], row[4], row[6]].map(Some)
        );
    }
    Ok(())
}

fn target_features_reach_the_code_object() -> Outcome {
    let out = tempfile::tempdir()?;
    let (modes, wide) = ("gfx90a:sramecc-:xnack+", "gfx1100:wave64");
    tools::output(build_kernels(out.path()).args([
        "--package",
        "example-kernels",
        "--arch",
        &format!("{modes},{wide}"),
    ]))?;
    let read = |target| read_elf(&out.path().join(format!("example-kernels/{target}.hsaco")));
    assert_mentions(read(modes)?, &["amdgcn-amd-amdhsa--gfx90a:sramecc-:xnack+"]);
    assert_mentions(read(wide)?, &[".wavefront_size: 64"]);
    Ok(())
}

fn every_kernel_crate_builds_for_every_family() -> Outcome {
    for folder in tools::repository().join("tests/kernels").read_dir()? {
        let folder = folder?;
        let package = format!("{}-kernels", folder.file_name().display());
        if folder.path().join("build.rs").exists() {
            assert_eq!(
                images::folder(&package)?.read_dir()?.count(),
                images::targets(&package).len(),
                "{package}"
            );
        }
    }
    Ok(())
}

fn a_wrong_arch_or_crate_is_named_with_the_right_ones() -> Outcome {
    let out = tempfile::tempdir()?;
    let run = |arguments: [&str; 2]| tools::output(build_kernels(out.path()).args(arguments));
    assert_fails(
        run(["--arch", "gfx1100,gfx94"]),
        &["--arch", "gfx94", "gfx942"],
    );
    assert_fails(
        run(["--package", "examples"]),
        &["`examples` is not a kernel crate", "example-kernels"],
    );
    Ok(())
}
