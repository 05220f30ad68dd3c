//! The environment variables, each in a process of its own: this program again.

use std::process::{Command, ExitCode};

use checker_tests::{addresses, correct, races};
use rockernel::Device;
use test_harness::{Outcome, Test, assert_fails, assert_mentions, tests, tools};

use crate::{marked, run};

pub fn tests() -> Vec<Test> {
    tests![
        the_check_setting_chooses_checks,
        a_bad_value_is_an_error_that_names_its_setting,
        the_seed_setting_repeats_a_schedule,
        the_time_limit_stops_an_endless_kernel_at_its_line,
        the_profile_setting_logs_each_launch,
        memory_does_not_grow_with_the_grid,
    ]
}

/// Runs the kernel that the command line names and prints its result, if this is such a process.
pub fn as_child() -> Option<ExitCode> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [flag, name, groups] = &arguments[..] else {
        return None;
    };
    let kernel = match (flag.as_str(), name.as_str()) {
        ("--kernel", "counter") => races::counter(),
        ("--kernel", "endless") => addresses::endless(),
        ("--kernel", "arrivals") => correct::arrivals(),
        ("--kernel", "lock") => correct::lock(),
        _ => return None,
    };
    let groups = groups.parse().ok()?;
    match Device::auto().and_then(|gpu| run(&gpu, kernel, groups, true)) {
        Ok(data) => println!("{data:?}"),
        Err(error) => {
            eprintln!("{error}");
            return Some(ExitCode::FAILURE);
        }
    }
    if name == "lock" {
        print!("{}", std::fs::read_to_string("/proc/self/status").ok()?);
    }
    Some(ExitCode::SUCCESS)
}

fn child(kernel: &str, groups: u32, settings: &[(&str, &str)]) -> Outcome<String> {
    let mut child = Command::new(std::env::current_exe()?);
    child.env_clear().env("ROCKERNEL_DEVICE", "emu:gfx1100");
    child.args(["--kernel", kernel, &groups.to_string()]);
    tools::output(child.envs(settings.iter().copied()))
}

fn the_check_setting_chooses_checks() -> Outcome {
    for value in ["all", "race", "Barrier, races"] {
        assert_fails(
            child("counter", 1, &[("ROCKERNEL_CHECK", value)]),
            &["data race"],
        );
    }
    for value in ["", "none", "barrier,uninitialised"] {
        child("counter", 1, &[("ROCKERNEL_CHECK", value)])?;
    }
    Ok(())
}

fn a_bad_value_is_an_error_that_names_its_setting() -> Outcome {
    let cases = [
        ("ROCKERNEL_CHECK", "race,leak", "no check `leak`"),
        ("ROCKERNEL_SEED", "-1", "whole number"),
        ("ROCKERNEL_TIME_LIMIT", "0", "seconds"),
        ("ROCKERNEL_TIME_LIMIT", "NaN", "seconds"),
        ("ROCKERNEL_TIME_LIMIT", "1e99", "seconds"),
        ("ROCKERNEL_PROFILE", "0", "no switch"),
        ("ROCKERNEL_PROFILE", "log.json", "ends in .jsonl"),
        (
            "ROCKERNEL_PROFILE",
            env!("CARGO_TARGET_TMPDIR"),
            "name a file",
        ),
    ];
    for (name, value, remedy) in cases {
        let said = format!("{name} is `{value}`");
        assert_fails(child("counter", 1, &[(name, value)]), &[&said, remedy]);
    }
    Ok(())
}

fn the_seed_setting_repeats_a_schedule() -> Outcome {
    let order = |seed| child("arrivals", 16, &[("ROCKERNEL_SEED", seed)]);
    assert_eq!(order("1")?, order("1")?);
    assert_ne!(order("1")?, order("2")?);
    Ok(())
}

fn the_time_limit_stops_an_endless_kernel_at_its_line() -> Outcome {
    let place = marked(addresses::endless().name(), "fault").remove(0);
    let outcome = child("endless", 1, &[("ROCKERNEL_TIME_LIMIT", "0.05")]);
    assert_fails(outcome, &["time limit of 50ms", &place]);
    Ok(())
}

fn the_profile_setting_logs_each_launch() -> Outcome {
    let folder = tempfile::tempdir()?;
    let log = |name: &str| -> Outcome<String> {
        let path = folder.path().join(name);
        for groups in [1, 2] {
            child(
                "arrivals",
                groups,
                // As a file of settings with CRLF would leave it.
                &[("ROCKERNEL_PROFILE", &format!("{}\r", path.display()))],
            )?;
        }
        Ok(std::fs::read_to_string(path)?)
    };
    assert_mentions(
        log("text")?,
        &["grid [1, 1, 1]", "grid [2, 1, 1]", "global stores"],
    );
    let stored = |line: &str| {
        let profile: serde_json::Value = serde_json::from_str(line).ok()?;
        profile["total"]["stores"]["bytes"].as_u64()
    };
    assert!(
        log("log.jsonl")?
            .lines()
            .map(stored)
            .eq([Some(1024), Some(2048)])
    );
    Ok(())
}

/// Every workgroup synchronises with every earlier one, which is the worst case for the clocks.
fn memory_does_not_grow_with_the_grid() -> Outcome {
    let peak_kib = |groups| -> Outcome<u64> {
        let status = child("lock", groups, &[("ROCKERNEL_CHECK", "all")])?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        let Some(peak) = peak else {
            return test_harness::not_run("this system does not report a process's peak memory");
        };
        Ok(peak.trim().trim_end_matches(" kB").parse()?)
    };
    // 40 bytes for each workgroup would show.
    let (small, large) = (peak_kib(2000)?, peak_kib(60_000)?);
    assert!(large < small + 2048, "{small} KiB, then {large}");
    Ok(())
}
