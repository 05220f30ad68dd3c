//! A kernel pays only for the talking that it does.

use rockernel_code_object::Metadata;
use test_harness::{Outcome, Test, assert_fails, tests};

use crate::images::{self, amd};
use crate::project::Project;

pub fn tests() -> Vec<Test> {
    tests![
        plain_panics_and_small_hostcalls_need_no_stack,
        a_print_of_scalars_needs_no_indirect_call,
        numbers_are_left_to_the_host,
        the_gpu_build_checks_format_strings_too,
    ]
}

const KERNELS: &str = "services-kernels";

fn plain_panics_and_small_hostcalls_need_no_stack() -> Outcome {
    for target in amd() {
        for kernel in [
            "panics::saxpy",
            "panics::plain",
            "panics::all_fail",
            "hostcalls::ask",
        ] {
            let Metadata {
                scratch_bytes,
                uses_dynamic_stack,
                ..
            } = images::metadata(KERNELS, target, kernel)?;
            assert_eq!(
                (scratch_bytes, uses_dynamic_stack),
                (0, false),
                "{kernel} on {target}"
            );
        }
    }
    Ok(())
}

fn a_print_of_scalars_needs_no_indirect_call() -> Outcome {
    for target in amd() {
        let dynamic = |kernel| {
            images::metadata(KERNELS, target, kernel).map(|found| found.uses_dynamic_stack)
        };
        assert_eq!(
            [
                dynamic("printing::numbered")?,
                dynamic("printing::long_lines")?
            ],
            [false, true],
            "{target}"
        );
    }
    Ok(())
}

/// The kernels print floats, also inside a derived `Debug`. PTX names each function that it has.
fn numbers_are_left_to_the_host() -> Outcome {
    let ptx = String::from_utf8(images::image(KERNELS, "sm_80")?)?;
    assert!(
        ptx.contains("4core3fmt"),
        "no function of `core::fmt` is named"
    );
    assert!(
        !ptx.contains("flt2dec"),
        "the GPU makes the digits of floats"
    );
    Ok(())
}

/// The snapshots in `ui/` are the host compiler's, for which the macros are `std`'s.
fn the_gpu_build_checks_format_strings_too() -> Outcome {
    let source = "#[kernel] pub fn k(x: f32) { #[cfg(target_arch = \"amdgpu\")]\nprintln!(\"{x} and {}\"); }";
    assert_fails(
        Project::build_kernels(source, "gfx1100"),
        &[
            "1 positional argument in format string",
            "--> kernels/src/lib.rs:3:",
        ],
    );
    Ok(())
}
