//! Seeded property tests of `rockernel-algorithms`, against `std` and `ndarray`.
//!
//! They run on the device that `ROCKERNEL_DEVICE` names, else on the GPU, and without one on both emulated
//! archs. The emulator's checks are on unless `ROCKERNEL_CHECK` says otherwise.

mod arrays;
mod failures;
mod huge;
mod moves;
mod overflow;
mod placed;
mod products;
mod random;
mod reductions;
mod scans;
mod sorts;
mod sparse;
mod support;

use std::process::ExitCode;

fn main() -> ExitCode {
    if std::env::var_os("ROCKERNEL_CHECK").is_none() {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var("ROCKERNEL_CHECK", "all") };
    }
    let mut tests = Vec::new();
    tests.extend(arrays::tests());
    tests.extend(moves::tests());
    tests.extend(reductions::tests());
    tests.extend(overflow::tests());
    tests.extend(scans::tests());
    tests.extend(sorts::tests());
    tests.extend(products::tests());
    tests.extend(sparse::tests());
    tests.extend(random::tests());
    tests.extend(failures::tests());
    tests.extend(huge::tests());
    // Some tests look at what the device's pool gives them, and all share that.
    test_harness::run_serially(tests)
}
