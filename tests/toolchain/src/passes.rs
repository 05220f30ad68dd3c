//! What a contributor can ask of the compiler's passes in a real build.

use rockernel_settings::internal::{PRINT_AFTER, SKIP_PASSES, VERIFY_PASSES};
use test_harness::{Outcome, Test, assert_fails, assert_mentions, tests, tools};

use crate::images;
use crate::project::{KERNELS_HEAD, Project};

pub fn tests() -> Vec<Test> {
    tests![
        the_ir_after_a_pass_can_be_printed_and_a_pass_skipped,
        the_ir_is_valid_after_every_pass
    ]
}

fn the_ir_after_a_pass_can_be_printed_and_a_pass_skipped() -> Outcome {
    let source = "#[kernel] pub fn copy(x: &[u32], out: Disjoint<u32>) { for (i, out) in out { *out = x[i]; } }";
    let project = Project::new(&format!("{KERNELS_HEAD}{source}"), "")?;
    let build = |skipped: &str| {
        let mut cargo = project.cargo("build");
        cargo
            .env("ROCKERNEL_ARCHS", "gfx942")
            .env(PRINT_AFTER, "mark-read-only, optimize");
        tools::output(cargo.env(SKIP_PASSES, skipped))
    };
    let printed =
        |name: &str| std::fs::read_to_string(images::target_dir().join("rockernel/ir").join(name));

    build("")?;
    let marked = printed("kernels.amdgcn-amd-amdhsa.mark-read-only.ll")?;
    assert!(marked.contains("!invariant.load") && !marked.contains("$fast"));
    assert_mentions(
        printed("kernels.0.gfx942.optimize.ll")?,
        &["@\"kernels__copy$fast\""],
    );
    build("copy-kernels")?;
    assert!(!printed("kernels.0.gfx942.optimize.ll")?.contains("$fast"));
    assert_fails(
        build("copy-kernel"),
        &[SKIP_PASSES, "`copy-kernel` is no pass", "copy-kernels"],
    );
    Ok(())
}

/// The verifier would make each build a third slower, so only these crates get it, for one arch of each vendor.
fn the_ir_is_valid_after_every_pass() -> Outcome {
    let folder = tempfile::tempdir()?;
    let mut build = images::build_kernels(folder.path());
    for name in ["basics", "entries", "language", "services", "waves"] {
        build.arg(format!("--package={name}-kernels"));
    }
    let table = tools::output(build.arg("--arch=gfx1101,sm_75").env(VERIFY_PASSES, "1"))?;
    assert_mentions(table, &["gfx1101", "sm_75"]);
    Ok(())
}
