//! The snapshot tests of the passes: `PASS/CASE.ll` goes in, and `PASS/CASE.snap` must come out.
//!
//! Comments at the start of a line set a case up:
//!
//! | Comment | Means |
//! |---|---|
//! | `; target: gfx942` | The arch. It is gfx1100 otherwise. |
//! | `; passes: a, b` | These run in turn, and the folder's pass must be one of them. It runs alone otherwise. |
//! | `; kernel: NAME size=64,1,1 bytes=128 stack=4096 waves=4 fuse fast_math unsafe` | A kernel whose record has been read. |
//! | `; line-tables: no` | The build keeps no line tables. |
//! | `; optimized: yes` | The build makes every kind of fast entry. |
//! | `; all-jumps: yes` | rustc has left the control flow as it is written. |
//! | `; --- dependency: NAME` or `; --- standard: NAME` | What follows is another crate. |
//!
//! The kernel crate is called `kernels`, and its relative source paths start from the case's folder. Where a later
//! LLVM gives another result, that is in `CASE@llvm23.snap`. `INSTA_UPDATE=always` writes the snapshots anew.

#[path = "../common/mod.rs"]
mod common;
mod tidy;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use libtest_mimic::{Arguments, Failed, Trial};
use rockernel_compiler::{Compiler, Version, pass_names};

fn main() {
    let compiler = Arc::new(Compiler::load(common::options()).expect("LLVM loads"));
    let mut trials = vec![Trial::test("every_pass_has_a_case", every_pass_has_a_case)];
    for folder in common::entries(&root())
        .into_iter()
        .filter(|path| path.is_dir())
    {
        for path in common::cases(&folder) {
            let compiler = Arc::clone(&compiler);
            let name = format!("{}::{}", common::stem(&folder), common::stem(&path));
            trials.push(Trial::test(name, move || check(&compiler, &path)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ir")
}

fn every_pass_has_a_case() -> Result<(), Failed> {
    let untested =
        Vec::from_iter(pass_names().filter(|pass| common::cases(&root().join(pass)).is_empty()));
    match untested.is_empty() {
        true => Ok(()),
        false => Err(format!(
            "these passes have no case in tests/ir: {}",
            untested.join(", ")
        )
        .into()),
    }
}

fn check(compiler: &Compiler, path: &Path) -> Result<(), Failed> {
    let folder = path.parent().ok_or("a case is in a folder")?;
    let pass = common::stem(folder);
    let mut case = common::read_case(path)?;
    if case.passes.is_empty() {
        case.passes.push(pass);
    } else if !case.passes.contains(&pass) {
        return Err(format!("`; passes:` lacks `{pass}`").into());
    }
    let result = match compiler.run_passes(&case) {
        Ok(ir) => tidy::tidy(&ir),
        // A kernel that is refused is a result like any other. An invalid module is not.
        Err(
            error @ (rockernel_compiler::Error::Kernel(_)
            | rockernel_compiler::Error::LoopInDoubt { .. }),
        ) => format!("error: {error}"),
        Err(error) => return Err(error.into()),
    };

    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(folder);
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let oldest = std::fs::read_to_string(path.with_extension("snap")).unwrap_or_default();
    let is_as_on_oldest = oldest.splitn(3, "---\n").nth(2).map(str::trim) == Some(result.trim());
    if compiler.version() != Version::ALL[0] && !is_as_on_oldest {
        settings.set_snapshot_suffix(format!("llvm{}", compiler.version().major()));
    }
    settings.bind(|| insta::assert_snapshot!(common::stem(path), result));
    Ok(())
}
