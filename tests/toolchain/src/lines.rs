//! Line tables, and `cargo rockernel profile`, which reads them.

use rockernel_code_object::CodeObject;
use serde_json::Value;
use test_harness::{Outcome, Test, assert_fails, assert_mentions, tests, tools};

use crate::project::{KERNELS_HEAD, Project};
use crate::{images, tool};

pub fn tests() -> Vec<Test> {
    tests![
        line_tables_change_nothing_that_a_gpu_loads,
        profile_runs_a_project_and_prints_its_lines,
    ]
}

/// Between them, these crates have atomics, fences, LDS, calls, panics and the heap.
fn line_tables_change_nothing_that_a_gpu_loads() -> Outcome {
    let (folder, archs) = (tempfile::tempdir()?, ["gfx1100", "gfx942"]);
    for package in ["basics-kernels", "services-kernels"] {
        let with = archs.map(|arch| images::image(package, arch));
        let mut build = images::build_kernels(folder.path());
        build.args(["--package", package, "--arch", &archs.join(",")]);
        tools::output(build.env("ROCKERNEL_LINE_TABLES", "0"))?;
        for (with, arch) in with.into_iter().zip(archs) {
            let without = folder.path().join(format!("{package}/{arch}.hsaco"));
            let (with, without) = (with?, std::fs::read(without)?);
            let (with, without) = (CodeObject::parse(&with)?, CodeObject::parse(&without)?);
            assert!(with.section(".debug_line").is_some());
            assert!(without.section(".debug_line").is_none());
            assert!(with.kernels() == without.kernels(), "{package} on {arch}");
            for name in [".text", ".rodata", ".data.rel.ro"] {
                let same = with.section(name) == without.section(name);
                assert!(same, "{name} of {package} differs on {arch}");
            }
        }
    }
    Ok(())
}

fn profile_runs_a_project_and_prints_its_lines() -> Outcome {
    let kernel =
        "#[kernel] pub fn fill(out: Scatter<u32>) {\nout.set(workitem::local_index(), 1);\n}";
    let project = Project::new(&format!("{KERNELS_HEAD}\n{kernel}"), "")?;
    project.write(
        "src/main.rs",
        "fn main() -> rockernel::Result<()> {
            let mut out = rockernel::Device::auto()?.zeros::<u32>(64)?;
            rockernel::launch!(kernels::fill<<<1, 64>>>(&mut out))?;
            Ok(println!(\"it holds {}\", out.to_vec()?[0]))
        }",
    )?;
    let profile = |arguments: &[&str]| {
        let mut tool = tool::tool(&project.path(""))?;
        tools::output(tool.arg("profile").args(arguments))
    };
    let parts = [
        "it holds 1",
        "kernels::fill on gfx1100",
        "kernels/src/lib.rs:3",
    ];
    assert_mentions(profile(&[])?, &parts);
    let json = profile(&["--arch", "gfx942", "--json", "run", "--quiet"])?;
    let [launch]: [Value; 1] = serde_json::from_str(&json)?;
    assert_eq!(
        (&launch["arch"], &launch["waves"]),
        (&"gfx942".into(), &1.into())
    );
    assert_eq!(launch["total"]["stores"]["bytes"], 256);
    assert_fails(profile(&["true"]), &["no kernel ran"]);
    assert_fails(
        profile(&["--arch", "sm_80"]),
        &["`sm_80` is not an emulated arch"],
    );
    Ok(())
}
