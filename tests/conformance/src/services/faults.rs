//! What a wait says when the device itself stops a kernel.

use std::os::unix::process::ExitStatusExt;
use std::ptr::without_provenance_mut;

use rockernel::{CapturedOutput, DeviceKind, Error, launch};
use services_kernels::faults::stray;
use services_kernels::printing::numbered;
use test_harness::{Outcome, Test, assert_mentions, not_run, tests};

use super::{PATIENCE, alone};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        a_wait_after_a_fault_is_an_error,
        a_launch_queued_behind_a_fault_does_not_hang,
    ]
}

/// An address in the first pages, which nothing maps.
const NOWHERE: *mut u32 = without_provenance_mut(0x1000);
const SIGABRT: i32 = 6;

/// Runs `part` alone, since a fault ends a real GPU's use for the whole process. Returns what it printed.
fn faulting(test: &str, part: impl FnOnce() -> Outcome) -> Outcome<String> {
    let output = alone::run(test, part)?;
    if gpu().properties().kind == DeviceKind::Hip && output.status.signal() == Some(SIGABRT) {
        // Any other abort is a failure. The second is how ROCm words a fault that a queue reports.
        let stderr = String::from_utf8_lossy(&output.stderr);
        let faults = ["Memory access fault", "HSA_STATUS_ERROR_MEMORY"];
        assert!(
            faults.iter().any(|words| stderr.contains(words)),
            "{stderr}"
        );
        return not_run("this ROCm ends the process on a fault");
    }
    let [stdout, _] = alone::passed(&output);
    Ok(stdout)
}

fn a_wait_after_a_fault_is_an_error() -> Outcome {
    let printed = faulting("a_wait_after_a_fault_is_an_error", || {
        // SAFETY: there is no memory at that address.
        unsafe { launch!(stray<<<1, 1>>>(0, NOWHERE)) }?;
        let outcome = gpu().synchronize();
        assert!(matches!(outcome, Err(Error::Fault { .. })), "{outcome:?}");
        println!("the wait has returned");

        // Only the emulator recovers, but no device waits for ever.
        match gpu().synchronize_timeout(PATIENCE) {
            Ok(()) => assert_ne!(gpu().properties().kind, DeviceKind::Cuda),
            Err(error) => assert!(matches!(error, Error::Fault { .. }), "{error}"),
        }
        Ok(())
    })?;
    assert_mentions(printed, &["work-item 0 is here\nthe wait has returned\n"]);
    Ok(())
}

fn a_launch_queued_behind_a_fault_does_not_hang() -> Outcome {
    faulting("a_launch_queued_behind_a_fault_does_not_hang", || {
        let _unread = CapturedOutput::start();
        // SAFETY: there is no memory at that address.
        unsafe { launch!(stray<<<4, 1024>>>(700, NOWHERE)) }?;
        let printed = CapturedOutput::start();
        let outcome =
            launch!(numbered<<<5, 200>>>()).and_then(|()| gpu().synchronize_timeout(PATIENCE));
        assert!(matches!(outcome, Err(Error::Fault { .. })), "{outcome:?}");
        if gpu().properties().kind == DeviceKind::Emulator {
            assert_eq!(printed.take_stdout().lines().count(), 1000);
        }
        Ok(())
    })?;
    Ok(())
}
