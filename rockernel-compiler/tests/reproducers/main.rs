//! Shows that each workaround is still needed, and that it still works.
//!
//! `NAME.ll` or `NAME.VARIANT.ll` reproduces the fault behind the workaround `NAME`. Its comments make it ready to
//! file upstream: what goes wrong, and the command that shows it. On a version of LLVM that needs the
//! workaround, the fault must show without it and not with it. On any other version it must not show at all.
//!
//! Besides the comments of `ir/main.rs`, a reproducer has `; llc: OPTIONS` or `; opt: OPTIONS`, and one of these symptoms:
//!
//! | Comment | The fault shows if |
//! |---|---|
//! | `; expect: WORDS` | the emulator leaves other words at the start of memory. See below. |
//! | `; wrong-code: PATTERN` | the assembly or PTX matches this regular expression. |
//! | `; missing-code: PATTERN` | it does not match. |
//! | `; wrong-error: PATTERN` | the back end fails, with a message that matches. |
//!
//! The emulator runs one workgroup of `amdgpu_kernel void @reproducer(ptr addrspace(1) %memory)`, with
//! `; work-items: N` or else one. Its memory starts with `; input: WORDS`, and has zeros after them. Words are 32 bits
//! in hexadecimal, and `_` expects any.
//!
//! The pass with the workaround's name runs first, unless `; passes:` names others. `; llvm: 22` keeps a reproducer
//! to one version, where the fault takes another form in each.

#[path = "../common/mod.rs"]
mod common;
mod symptom;

use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Failed, Trial};
use rockernel_compiler::{Child, Compiler, Version, Workaround, pass_names};
use symptom::Symptom;

fn main() {
    let version = Compiler::load(common::options())
        .expect("LLVM loads")
        .version();
    let mut trials = vec![Trial::test(
        "every_workaround_has_a_reproducer",
        move || every_workaround_has_one(version),
    )];
    for path in reproducers(version) {
        trials.push(Trial::test(common::stem(&path), move || {
            check(&path, version)
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// Those that are for this version.
fn reproducers(version: Version) -> Vec<PathBuf> {
    let mut paths = common::cases(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/reproducers"));
    paths.retain(|path| {
        let text = std::fs::read_to_string(path).unwrap_or_default();
        common::settings(&text, "llvm").all(|only| only == version.major().to_string())
    });
    paths
}

fn workaround_of(path: &Path) -> Option<Workaround> {
    let stem = common::stem(path);
    let name = stem.split('.').next()?;
    Workaround::ALL
        .iter()
        .copied()
        .find(|workaround| workaround.name() == name)
}

fn every_workaround_has_one(version: Version) -> Result<(), Failed> {
    let covered = Vec::from_iter(
        reproducers(version)
            .iter()
            .filter_map(|path| workaround_of(path)),
    );
    let needed = Workaround::ALL
        .iter()
        .filter(|each| each.versions().contains(&version));
    let missing = Vec::from_iter(
        needed
            .filter(|each| !covered.contains(each))
            .map(|each| each.name()),
    );
    match missing.is_empty() {
        true => Ok(()),
        false => Err(format!(
            "on {version:?} these have no reproducer: {}",
            missing.join(", ")
        )
        .into()),
    }
}

fn check(path: &Path, version: Version) -> Result<(), Failed> {
    let workaround = workaround_of(path).ok_or("the file is named after no workaround")?;
    let name = workaround.name();
    let mut case = common::read_case(path)?;
    if case.passes.is_empty() {
        case.passes
            .extend(pass_names().find(|pass| *pass == name).map(String::from));
    }
    let command = common::settings(&case.ir, "llc").chain(common::settings(&case.ir, "opt"));
    command.last().ok_or("`; llc:` or `; opt:` is missing")?;
    let symptom = Symptom::read(&case.ir)?;

    // Some workarounds are options of LLVM's, so each side needs a process of its own.
    let mut options = common::options();
    if let Some(evidence) = symptom.look(&mut Child::start(options.clone())?, &case)? {
        return Err(format!("the fault shows in a usual build:\n{evidence}").into());
    }
    options.skipped_workarounds.push(name.to_owned());
    if workaround.versions().contains(&version)
        && symptom.look(&mut Child::start(options)?, &case)?.is_none()
    {
        return Err(format!("the fault does not show without `{name}`. If {version:?} has mended it, retire the workaround there").into());
    }
    Ok(())
}
