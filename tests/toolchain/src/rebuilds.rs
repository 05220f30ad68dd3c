//! A rebuild compiles only the kernels that changed, and misses none.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use test_harness::{Outcome, Test, assert_fails, assert_mentions, tests, tools};

use crate::images;
use crate::project::{KERNELS_HEAD, Project};

pub fn tests() -> Vec<Test> {
    tests![
        an_edit_compiles_just_the_kernels_that_it_changes,
        a_damaged_cache_is_compiled_anew,
        a_damaged_file_of_the_inner_build_is_made_again,
    ]
}

const SOURCE: &str = "kernels/src/lib.rs";

const KERNELS: &str = "
    const TABLE: [u32; 4] = [10, 20, 30, 40];
    static COUNT: Atomic<u32> = Atomic::new(100);
    fn helper(x: u32) -> u32 { x + 1 }
    #[kernel] pub fn constant(i: u32, out: Scatter<u32>) { out.set(0, 7 * i); }
    #[kernel] pub fn looks_up(i: u32, out: Scatter<u32>) { out.set(1, TABLE[i as usize]); }
    #[kernel] pub fn helped(i: u32, out: Scatter<u32>) { out.set(2, helper(i)); }
    #[kernel] pub fn helped_too(i: u32, out: Scatter<u32>) { out.set(3, 2 * helper(i)); }
    #[kernel] pub fn counts(i: u32, _out: Scatter<u32>) { COUNT.fetch_add(i); }
    #[kernel] pub fn reads_count(_i: u32, out: Scatter<u32>) { out.set(4, COUNT.load()); }";

const MAIN: &str = r#"
    use kernels::*;
    fn main() -> rockernel::Result<()> {
        let i = if std::env::args().len() > 1 { 4 } else { 2 };
        let mut out = rockernel::Device::auto()?.zeros(5)?;
        macro_rules! each {
            ($($kernel:ident)*) => { $(rockernel::launch!($kernel<<<1, 1>>>(i, &mut out))?;)* };
        }
        each!(constant looks_up helped helped_too counts reads_count);
        Ok(println!("{:?}", out.to_vec()?))
    }"#;

/// When each file in the caches of crates with the name `kernels` was last written.
fn cached() -> Outcome<BTreeMap<PathBuf, SystemTime>> {
    let toolchain = rockernel_toolchain::Compiler::active()?;
    let caches = toolchain.work_dir(images::target_dir()).join("cache");
    let mut files = BTreeMap::new();
    for folder in caches.read_dir()? {
        let folder = folder?;
        if folder.file_name().to_string_lossy().starts_with("kernels-") {
            for file in folder.path().read_dir()? {
                let file = file?;
                files.insert(file.path(), file.metadata()?.modified()?);
            }
        }
    }
    Ok(files)
}

/// The files that have been written since `before`.
fn written_since(before: &BTreeMap<PathBuf, SystemTime>) -> Outcome<Vec<PathBuf>> {
    let mut files = cached()?;
    files.retain(|file, time| before.get(file) != Some(time));
    Ok(files.into_keys().collect())
}

fn a_damaged_cache_is_compiled_anew() -> Outcome {
    let project = Project::new(&format!("{KERNELS_HEAD}{KERNELS}"), "")?;
    project.write("src/main.rs", MAIN)?;
    let before = cached().unwrap_or_default();
    assert_eq!(project.run()?, "[14, 30, 3, 6, 102]");
    let files = written_since(&before)?;
    assert!(files.len() > 2, "{files:?}");
    for file in files {
        let mut bytes = std::fs::read(&file)?;
        let len = bytes.len();
        bytes[64..len / 2].fill(0);
        std::fs::write(&file, bytes)?;
    }
    project.edit(SOURCE, "7 * i", "8 * i")?;
    assert_eq!(project.run()?, "[16, 30, 3, 6, 102]");
    Ok(())
}

fn files_under(folder: &Path) -> Outcome<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_under(&path)?);
        } else {
            files.push(path);
        }
    }
    Ok(files)
}

/// The tool builds in a folder of this test's own, so that no other test has to compile `core` again.
fn a_damaged_file_of_the_inner_build_is_made_again() -> Outcome {
    let project = Project::new(&format!("{KERNELS_HEAD}{KERNELS}"), "")?;
    tools::output(project.cargo("build").args(["--package", "kernels"]))?;
    let toolchain = rockernel_toolchain::Compiler::active()?;
    let own = project.path("target");
    let record = toolchain.script_record(&own, "kernels");
    let script = std::fs::read(toolchain.script_record(images::target_dir(), "kernels"))?;
    let build = || -> Outcome<String> {
        std::fs::create_dir_all(record.with_file_name(""))?;
        std::fs::write(&record, &script)?;
        let mut inspect = crate::tool::tool(&project.path(""))?;
        tools::output(
            inspect
                .env("CARGO_TARGET_DIR", &own)
                .args(["inspect", "constant"]),
        )
    };
    project.edit(SOURCE, "7 * i", "0x5eed * i")?;
    assert_mentions(build()?, &["0x5eed"]);

    // The lock file comes first and alone, since damage to another file could have it made again too.
    let mut locks = files_under(&own.join("rockernel"))?;
    locks.retain(|file| file.ends_with("Cargo.lock"));
    assert!(!locks.is_empty(), "the inner build has no lock file");
    for lock in locks {
        std::fs::write(lock, "[[package]]\nname = \"ker")?;
    }
    project.edit(SOURCE, "0x5eed", "0x4eed")?;
    assert_mentions(build()?, &["0x4eed"]);

    // Next all that is quick to make again is garbage, and then every file is cut short.
    for file in files_under(&own.join("rockernel"))? {
        let is_slow = |folder| file.starts_with(toolchain.work_dir(&own).join(folder));
        if !is_slow("target") && !is_slow("sysroots") && !file.ends_with("target.seal") {
            std::fs::write(file, b"\xff[garbage")?;
        }
    }
    project.edit(SOURCE, "0x4eed", "0x6eed")?;
    assert_mentions(build()?, &["0x6eed"]);
    for file in files_under(&own.join("rockernel"))? {
        if file.extension().is_none_or(|end| end != "seal") {
            let file = std::fs::File::options().write(true).open(file)?;
            file.set_len(file.metadata()?.len() / 2)?;
        }
    }
    project.edit(SOURCE, "0x6eed", "0x7eed")?;
    assert_mentions(build()?, &["0x7eed"]);
    Ok(())
}

fn an_edit_compiles_just_the_kernels_that_it_changes() -> Outcome {
    let project = Project::new(&format!("{KERNELS_HEAD}{KERNELS}"), "")?;
    project.write("src/main.rs", MAIN)?;
    assert_eq!(project.run()?, "[14, 30, 3, 6, 102]");
    for (old, new, compiled, expected) in [
        ("7 * i", "8 * i", 1, "[16, 30, 3, 6, 102]"),
        ("20, 30", "20, 31", 1, "[16, 31, 3, 6, 102]"),
        ("x + 1", "x + 2", 2, "[16, 31, 4, 8, 102]"),
        ("new(100)", "new(200)", 1, "[16, 31, 4, 8, 202]"),
    ] {
        let before = cached()?;
        project.edit(SOURCE, old, new)?;
        assert_eq!(project.run()?, expected);
        let mut changed = written_since(&before)?;
        // A part's file is `ARCH.NUMBER`.
        changed.retain(|file| file.extension().is_some());
        assert_eq!(changed.len(), compiled, "after `{new}`: {changed:?}");
    }

    let panic = || tools::output(project.cargo("run").arg("beyond"));
    assert_fails(panic(), &["kernels::looks_up", "kernels/src/lib.rs:6"]);
    project.edit(SOURCE, "const TABLE", "\nconst TABLE")?;
    assert_fails(panic(), &["kernels::looks_up", "kernels/src/lib.rs:7"]);
    Ok(())
}
