//! A rebuild compiles only the kernels that changed, and misses none.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use test_harness::{Outcome, Test, assert_fails, tests, tools};

use crate::project::{KERNELS_HEAD, Project};

pub fn tests() -> Vec<Test> {
    tests![an_edit_compiles_just_the_kernels_that_it_changes]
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

/// When each part of the kernel crate was last compiled.
fn parts(project: &Project) -> Outcome<BTreeMap<PathBuf, SystemTime>> {
    let messages = tools::output(project.cargo("build").arg("--message-format=json"))?;
    let mut scripts = messages.lines().filter(|line| line.contains("/kernels#"));
    let out_dir = scripts
        .find_map(|line| line.split_once(r#""out_dir":""#)?.1.split('"').next())
        .ok_or("cargo reported no build script")?;
    let mut parts = BTreeMap::new();
    for file in std::fs::read_dir(out_dir)? {
        let path = file?.path();
        // `ARCH.NUMBER.cached`.
        if path.with_extension("").extension().is_some() {
            parts.insert(path.clone(), path.metadata()?.modified()?);
        }
    }
    Ok(parts)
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
        let before = parts(&project)?;
        project.edit(SOURCE, old, new)?;
        assert_eq!(project.run()?, expected);
        let mut changed = parts(&project)?;
        changed.retain(|part, time| before.get(part) != Some(time));
        assert_eq!(changed.len(), compiled, "after `{new}`: {changed:?}");
    }

    let panic = || tools::output(project.cargo("run").arg("beyond"));
    assert_fails(panic(), &["kernels::looks_up", "kernels/src/lib.rs:6"]);
    project.edit(SOURCE, "const TABLE", "\nconst TABLE")?;
    assert_fails(panic(), &["kernels::looks_up", "kernels/src/lib.rs:7"]);
    Ok(())
}
