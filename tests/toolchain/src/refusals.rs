//! What no GPU can run, or not this one, is a build error that says where it is. None is an abort of LLVM's.

use test_harness::{Outcome, Test, assert_fails, assert_mentions, tests, tools};

use crate::project::{KERNELS_HEAD, Project};

pub fn tests() -> Vec<Test> {
    tests![each_refusal_names_the_kernel_and_the_calls_that_lead_there]
}

/// A kernel `outer` on line 2, which calls `middle` on line 3, which calls `inner`.
const CALLS: &str = "#[kernel] pub fn outer(out: Scatter<u32>) { out.set(0, middle(workitem::local_index() as u32)) }
fn middle(x: u32) -> u32 { inner(x) + 1 }";

const CHAIN: [&str; 4] = [
    "kernel `kernels::outer`",
    "in `kernels::inner` at kernels/src/lib.rs:4",
    "in `kernels::middle` at kernels/src/lib.rs:3",
    "in `kernels::outer` at kernels/src/lib.rs:2",
];

/// The source of `inner`, where it calls an LLVM intrinsic of no or one argument if `condition` holds.
fn intrinsic(name: &str, arguments: usize, condition: &str) -> String {
    let (parameters, arguments) = ("x: u32".repeat(arguments), "x".repeat(arguments));
    format!(
        r#"{CALLS}
        fn inner(x: u32) -> u32 {{ if {condition} {{ unsafe {{ raw({arguments}) }} }} else {{ x }} }}
        arch::intrinsics! {{ fn raw({parameters}) -> u32 = "{name}"; }}"#
    )
}

/// One project serves all cases, so that only its kernels are built again.
fn each_refusal_names_the_kernel_and_the_calls_that_lead_there() -> Outcome {
    let project = Project::new("", "other = { path = '../other' }")?;
    let manifest = std::fs::read_to_string(project.path("kernels/Cargo.toml"))?;
    let manifest = manifest
        .replace("'kernels'", "'other'")
        .replace("other = { path = '../other' }", "");
    project.write("other/Cargo.toml", &manifest)?;
    let theirs = "#[global] pub static GAIN: Global<u32> = Global::new(1);";
    let module = r#"#[cfg(target_os = "linux")] rockernel::__module_without_kernels!();"#;
    project.write(
        "other/src/lib.rs",
        &format!("#![no_std] use rockernel::prelude::*; {module} {theirs}"),
    )?;
    let build = |source: &str, archs: &str| -> Outcome<String> {
        project.write("kernels/src/lib.rs", &format!("{KERNELS_HEAD}\n{source}"))?;
        let mut cargo = project.cargo("build");
        cargo
            .args(["--package", "kernels"])
            .env("ROCKERNEL_ARCHS", archs);
        let folder = project.path("").display().to_string();
        tools::output(&mut cargo).map_err(|error| error.to_string().replace(&folder, "").into())
    };
    let refused = |source: &str, archs: &str, words: &[&str]| {
        let error = build(source, archs).expect_err(source).to_string();
        assert_mentions(&error, &[words, &CHAIN].concat());
        assert!(
            error.contains("exit status: 1") && !error.contains("LLVM ERROR"),
            "{error}"
        );
    };

    let missing = format!(
        r#"{CALLS}
        fn inner(x: u32) -> u32 {{ unsafe {{ getpid() + x }} }} unsafe extern "C" {{ fn getpid() -> u32; }}"#
    );
    refused(
        &missing,
        "gfx1100",
        &["`getpid`, which nothing defines for gfx1100"],
    );
    refused(
        &missing,
        "sm_70",
        &["`getpid`, which nothing defines for sm_70"],
    );

    // LLVM says that it cannot select the first, crashes on the second, and takes the third for a function.
    let crashing = "llvm.amdgcn.permlane64.i32";
    refused(
        &intrinsic("llvm.nvvm.read.ptx.sreg.smid", 0, "true"),
        "gfx900",
        &["sreg.smid`, which gfx900 does not have"],
    );
    refused(
        &intrinsic(crashing, 1, "true"),
        "gfx900",
        &["permlane64", "gfx900", "arch::gfx()"],
    );
    let misspelt = intrinsic("llvm.amdgcn.misspelt", 1, "true");
    if rockernel_toolchain::Compiler::active()?
        .release
        .starts_with("1.9")
    {
        refused(&misspelt, "gfx900", &["misspelt`, which nothing defines"]);
    } else {
        // From Rust 1.100 on, rustc refuses it first.
        let error = build(&misspelt, "gfx900").expect_err(&misspelt);
        assert_mentions(error.to_string(), &["llvm.amdgcn.misspelt"]);
    }
    build(
        &intrinsic(crashing, 1, "arch::gfx() >= Some(0x1100)"),
        "gfx900,gfx1100",
    )?;

    let huge =
        format!("{CALLS}\nfn inner(x: u32) -> u32 {{ core::hint::black_box(&[x; 1 << 30])[7] }}");
    assert_fails(
        build(&huge, "gfx1100"),
        &[
            CHAIN[0],
            "local variable of 4294967296 bytes",
            "in a buffer",
        ],
    );

    let foreign = format!("{CALLS}\nfn inner(x: u32) -> u32 {{ x * other::GAIN.get() }}");
    assert_fails(
        build(&foreign, "gfx1100"),
        &[CHAIN[0], CHAIN[1], "`other::GAIN`", "its own crate"],
    );

    let host_only = format!(
        r#"{CALLS}
        fn inner(x: u32) -> u32 {{ x + std::process::id() }}
        #[cfg(not(target_arch = "amdgpu"))] extern crate std;"#
    );
    assert_fails(
        build(&host_only, "gfx1100"),
        &["--> kernels/src/lib.rs:4", "A GPU has no `std`"],
    );

    let tiles = "#[kernel] pub fn tiled(#[shared] _a: Shared<f32, 8192>, #[shared] _b: Shared<f32, 8193>) {}";
    assert_fails(
        build(tiles, "gfx1100"),
        &[
            "kernel `kernels::tiled`",
            "65540 bytes",
            "gfx1100 allows 65536",
        ],
    );
    assert_fails(
        build(tiles, "sm_70"),
        &["kernel `kernels::tiled`", "sm_70 allows 49152"],
    );
    let full = "#[kernel] pub fn full(#[shared] tile: Shared<usize, 6144>, out: Scatter<usize>) {
        tile.set(out.get(0), core::hint::black_box::<fn() -> usize>(workitem::global_index)());
        workgroup::barrier();
        out.set(0, tile.get(out.get(1)));
    }";
    assert_fails(
        build(full, "sm_70"),
        &[
            "kernel `kernels::full`",
            "49160 bytes",
            "what its calls need",
        ],
    );
    let aligned =
        "#[derive(Bits, Clone, Copy)] #[repr(C, align(2048))] pub struct Page([u8; 2048]);
        #[kernel] pub fn paged(#[shared] _pages: SharedSlice<Page>) {}";
    assert_fails(
        build(aligned, "sm_70"),
        &[
            "kernel `kernels::paged`",
            "aligned to 2048",
            "allows 1024",
            "`Shared<T, N>`",
        ],
    );
    build(tiles, "gfx950").map(drop)
}
