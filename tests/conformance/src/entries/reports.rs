//! What a profile and a kernel's attributes say about its entries.

use entries_kernels::indices::{self, from_own};
use entries_kernels::loops::where_wanted;
use entries_kernels::shapes::far;
use rockernel::emulator::{self, Profile};
use rockernel::{Device, Launch, launch};
use rockernel_code_object::CodeObject;
use rockernel_settings::are_fast_entries_on;
use test_harness::{Outcome, Test, assert_mentions, not_run, tests};

use crate::support::{gpu, on_emulator};

pub fn tests() -> Vec<Test> {
    tests![
        a_profile_says_why_the_general_entry_ran,
        a_check_that_fails_is_explained_with_its_line_and_values,
        attributes_are_those_of_the_entry_that_launches_use,
        a_launch_that_fails_an_estimate_takes_the_exact_entry,
        a_buffer_of_over_four_gibibytes_takes_the_wide_entry,
    ]
}

/// The device under test if it is emulated, or else an emulator that there is code for.
fn emulated() -> Outcome<Device> {
    if on_emulator() {
        return Ok(gpu());
    }
    let opened = Device::open("emu:gfx1100").and_then(|gpu| far().attributes(&gpu).map(|_| gpu));
    opened.or_else(|error| not_run(error.to_string()))
}

/// A launch of `far` with 70 outputs.
fn profile_of(gpu: &Device, launch: Launch<'_>) -> Outcome<Profile> {
    let input = gpu.zeros(71)?;
    let mut out = gpu.zeros(70)?;
    Ok(emulator::profile(gpu, || far().launch(launch, &input, 0, &mut out))?.remove(0))
}

/// The start of a reason for the line of `shapes.rs` that has this code.
fn place_of(code: &str) -> String {
    let mut lines = include_str!("../../../kernels/entries/src/shapes.rs").lines();
    let index = lines.position(|line| line.contains(code));
    format!("shapes.rs:{}: ", index.expect("a line has the code") + 1)
}

fn assert_general(profile: &Profile, reason: &str) {
    let reason = if are_fast_entries_on() {
        reason
    } else {
        "ROCKERNEL_FAST_ENTRIES is 0"
    };
    assert_eq!(profile.entry, "general");
    assert_mentions(profile, &["general entry: ", reason]);
    assert_mentions(profile.to_json(), &[reason]);
}

fn a_profile_says_why_the_general_entry_ran() -> Outcome {
    let gpu = emulated()?;
    if are_fast_entries_on() {
        let profile = profile_of(&gpu, Launch::new(2, 64))?;
        assert_eq!((profile.entry, &profile.reason), ("fast", &None));
        assert_mentions(&profile, &["\n  fast entry\n"]);
    }
    let cases = [
        (
            Launch::new(1, 64),
            "the grid has fewer work-items than the output has elements: 64 for 70",
        ),
        (Launch::new([1, 2], 64), "the grid's size in y is not 1"),
        (
            Launch::new(2, [32, 1, 2]),
            "the workgroup's size in z is not 1",
        ),
        (
            Launch::new(2, 64).cooperative(true),
            "the launch is cooperative",
        ),
    ];
    for (launch, reason) in cases {
        assert_general(&profile_of(&gpu, launch)?, reason);
    }

    // With no output the kernel never comes to its loop, which is too long for the fast entry.
    let input = gpu.zeros(1)?;
    let mut out = gpu.zeros(0)?;
    let profiles = emulator::profile(
        &gpu,
        || launch!(from_own<<<1, 64>>>(&input, 1 << 31, &mut out)),
    )?;
    assert_general(&profiles[0], "a size is 2^31 or more: 2147483648");
    Ok(())
}

/// Such a launch mostly panics, and has no profile. With no output it does not, so only the conditions find fault.
fn a_check_that_fails_is_explained_with_its_line_and_values() -> Outcome {
    let gpu = emulated()?;
    let input = gpu.zeros(1000)?;
    let mut out = gpu.zeros(0)?;
    let profiles = emulator::profile(&gpu, || launch!(far<<<1, 64>>>(&input, 1024, &mut out)))?;
    let reason = place_of("x[start + i]") + "the index can reach 1024, and the length is 1000";
    assert_general(&profiles[0], &reason);
    Ok(())
}

fn attributes_are_those_of_the_entry_that_launches_use() -> Outcome {
    let gpu = emulated()?;
    let target = gpu.properties().arch.parse()?;
    let bundle = entries_kernels::bundle()?;
    let code = CodeObject::parse(bundle.image_for(target).ok_or("no image")?.bytes)?;
    let registers = |symbol: &str| {
        let mut all = code.kernels().iter().map(|kernel| &kernel.metadata);
        all.find(|metadata| metadata.name == symbol)
            .map(|metadata| metadata.vgprs)
    };
    let mut entries_differ = false;
    for (kernel, _) in indices::all() {
        let entries = bundle.fast_entries_of(kernel.name(), target);
        let symbol = &entries.first().ok_or("no fast entry")?.symbol;
        let fast = registers(symbol);
        let general = symbol.split('$').next().and_then(registers);
        let expected = if are_fast_entries_on() { fast } else { general };
        let attributes = kernel.attributes(&gpu)?;
        assert_eq!(Some(attributes.registers), expected, "{kernel:?}");
        assert_eq!(attributes.max_workgroup_size, 1024, "{kernel:?}");
        entries_differ |= fast != general;
    }
    assert!(entries_differ, "this test cannot tell the entries apart");
    Ok(())
}

/// Checks the end of the symbol of the entry that ran.
fn assert_fast(profile: &Profile, suffix: &str) {
    match are_fast_entries_on() {
        true => assert!(profile.symbol.ends_with(suffix), "{}", profile.symbol),
        false => assert_eq!(profile.entry, "general"),
    }
}

fn a_launch_that_fails_an_estimate_takes_the_exact_entry() -> Outcome {
    let gpu = emulated()?;
    let wanted = gpu.upload(&[1, 1, 0])?;
    let mut out = gpu.zeros(3)?;
    for (len, suffix) in [(5, "$estimated"), (4, "$fast")] {
        let x = gpu.zeros(len)?;
        let profiles = emulator::profile(
            &gpu,
            || launch!(where_wanted<<<1, 32>>>(&wanted, &x, 2, &mut out)),
        )?;
        assert_fast(&profiles[0], suffix);
    }
    Ok(())
}

/// Only the pages that it touches take memory.
fn a_buffer_of_over_four_gibibytes_takes_the_wide_entry() -> Outcome {
    const LEN: usize = 5 << 28;
    let gpu = emulated()?;
    if gpu.memory_usage()?.free < 6 << 30 {
        return not_run("the device has less than 6 GiB free");
    }
    emulator::ignoring(emulator::Checks::ALL, || {
        let wanted = gpu.upload(&[1, 1])?;
        let (mut x, mut out) = (gpu.alloc::<u32>(LEN)?, gpu.zeros(2)?);
        x.view_mut(LEN - 2..)?.copy_from_slice(&[7, 8])?;
        let profiles = emulator::profile(
            &gpu,
            || launch!(where_wanted<<<1, 32>>>(&wanted, &x, LEN - 2, &mut out)),
        )?;
        assert_fast(&profiles[0], "$wide");
        assert_eq!(out.to_vec()?, [7, 8]);
        drop(x);
        Ok(gpu.trim()?)
    })
}
