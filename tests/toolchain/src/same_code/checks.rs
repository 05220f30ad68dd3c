//! Overflow checks and debug assertions follow the cargo profile.

use serde_json::Value;
use test_harness::{Outcome, Test, assert_fails, assert_mentions, tests, tools};

use super::{append, write_package};
use crate::project::{KERNELS_HEAD, Project};
use crate::tool::tool;

pub fn tests() -> Vec<Test> {
    tests![
        each_crate_has_the_checks_that_it_has_on_the_host,
        the_tool_shows_release_code_unless_it_is_given_a_profile,
    ]
}

const KERNELS: &str = r#"
    pub fn compute(case: u32, big: u32) -> u32 {
        match case {
            0 => (big + big) / 2,
            1 => { debug_assert!(big < 10, "too big: {big}"); 1 }
            2 => gain::twice(big),
            _ => only_here(big),
        }
    }
    #[cfg(target_arch = "amdgpu")] use gpu_only::twice as only_here;
    #[cfg(not(target_arch = "amdgpu"))] fn only_here(big: u32) -> u32 { big.wrapping_mul(2) }
    #[kernel] pub fn run(case: u32, big: u32, out: Scatter<u32>) { out.set(0, compute(case, big)); }
    #[kernel] pub fn mean(a: u32, b: u32, out: Scatter<u32>) { out.set(0, (a + b) / 2); }
    #[kernel] pub unsafe fn raw(from: *const u32, i: usize, out: Scatter<u32>) {
        out.set(0, unsafe { *core::slice::from_raw_parts(from, 8).get_unchecked(i) ^ *from });
    }"#;

const MAIN: &str = r#"
    use rockernel::{Device, Error, launch};
    fn on_gpu(case: u32) -> rockernel::Result<u32> {
        let mut out = Device::auto()?.zeros(1)?;
        launch!(kernels::run<<<1, 1>>>(case, 3_000_000_000, &mut out))?;
        Ok(out.to_vec()?[0])
    }
    fn main() {
        for case in 0..4 {
            let host = match std::panic::catch_unwind(|| kernels::compute(case, 3_000_000_000)) {
                Ok(value) => value.to_string(),
                Err(panic) => match panic.downcast::<String>() {
                    Ok(text) => *text,
                    Err(other) => other.downcast::<&str>().unwrap().to_string(),
                },
            };
            let gpu = match on_gpu(case) {
                Ok(value) => value.to_string(),
                Err(Error::Panic(panic)) => panic.message.clone(),
                Err(other) => other.to_string(),
            };
            assert!(case == 3 || host == gpu, "host: {host}, GPU: {gpu}");
            println!("{gpu}");
        }
    }"#;

const ADD: &str = "attempt to add with overflow";
const MULTIPLY: &str = "attempt to multiply with overflow";
const ASSERTION: &str = "too big: 3000000000";

/// Twice 3,000,000,000 modulo 2³², and half of that.
const WRAPPED: &str = "1705032704";
const HALF: &str = "852516352";

fn project() -> Outcome<Project> {
    let more = "gain.path = '../gain'
        [target.'cfg(target_arch = \"amdgpu\")'.dependencies]\ngpu-only.path = '../gpu-only'";
    let project = Project::new(&format!("{KERNELS_HEAD}{KERNELS}"), more)?;
    project.write("src/main.rs", MAIN)?;
    for name in ["gain", "gpu-only"] {
        write_package(
            &project,
            name,
            name,
            "",
            "pub fn twice(x: u32) -> u32 { x * 2 }",
        )?;
    }
    Ok(project)
}

fn each_crate_has_the_checks_that_it_has_on_the_host() -> Outcome {
    let project = project()?;
    let run = |arguments: &[&str]| -> Outcome<Vec<String>> {
        let printed = tools::output(project.cargo("run").args(arguments))?;
        Ok(printed.lines().map(String::from).collect())
    };
    assert_eq!(run(&[])?, [ADD, ASSERTION, MULTIPLY, MULTIPLY]);
    let unchecked = "profile.dev.package.kernels.overflow-checks=false";
    assert_eq!(
        run(&["--config", unchecked])?,
        [HALF, ASSERTION, MULTIPLY, MULTIPLY]
    );
    append(
        &project,
        "Cargo.toml",
        "[profile.dev.package]
         kernels = { debug-assertions = false, overflow-checks = true }
         gain.overflow-checks = false
         gpu-only.overflow-checks = false",
    )?;
    assert_eq!(run(&[])?, [ADD, "1", WRAPPED, WRAPPED]);
    Ok(())
}

fn the_tool_shows_release_code_unless_it_is_given_a_profile() -> Outcome {
    let project = project()?;
    append(
        &project,
        "Cargo.toml",
        "[profile.careful]\ninherits = 'release'\noverflow-checks = true",
    )?;
    let inspect = |arguments: &[&str], variables: &[(&str, &str)]| -> Outcome<Value> {
        let mut inspect = tool(&project.path(""))?;
        inspect.args(["inspect", "--json", "--ir", "--arch=gfx1100"]);
        let printed = tools::output(inspect.args(arguments).envs(variables.iter().copied()))?;
        Ok(serde_json::from_str(&printed)?)
    };
    let comparisons = |reports: &Value| reports.to_string().matches(" = icmp ").count();
    let unchecked = comparisons(&inspect(&["mean", "--profile=release"], &[])?);
    let is_checked = |arguments: &[&str], variables: &[(&str, &str)]| -> Outcome<bool> {
        let reports = inspect(&[&["mean"], arguments].concat(), variables)?;
        // An overflow is a plain panic, which needs no stack.
        assert_eq!(reports[0]["scratch_bytes"], 0);
        Ok(comparisons(&reports) > unchecked)
    };
    assert!(!is_checked(&[], &[])?);
    assert!(is_checked(&["--profile=dev"], &[])?);
    assert!(is_checked(&["--profile=careful"], &[])?);
    assert!(is_checked(
        &[],
        &[("CARGO_PROFILE_RELEASE_OVERFLOW_CHECKS", "true")]
    )?);
    assert!(is_checked(&[], &[("RUSTFLAGS", "-C debug-assertions")])?);
    assert!(!is_checked(
        &["--profile=dev"],
        &[("RUSTFLAGS", "-Coverflow-checks=off")]
    )?);
    assert_fails(inspect(&["mean", "--profile=carful"], &[]), &["`carful`"]);

    // Neither `core` nor rustc checks unsafe code.
    let usual = inspect(&["raw"], &[])?;
    let with_assertions = [
        ("CARGO_PROFILE_RELEASE_DEBUG_ASSERTIONS", "true"),
        ("CARGO_PROFILE_RELEASE_OVERFLOW_CHECKS", "false"),
    ];
    assert_eq!(
        comparisons(&inspect(&["raw"], &with_assertions)?),
        comparisons(&usual)
    );

    let profile =
        |words: &[&str]| tools::output(tool(&project.path(""))?.arg("profile").args(words));
    project.edit("src/main.rs", "case == 3 ||", "true ||")?;
    assert_mentions(profile(&["run"])?, &[HALF]);
    assert_mentions(profile(&["run", "--profile", "dev"])?, &[ADD]);
    Ok(())
}
