//! Checking and profiling kernels on the emulator.
//!
//! `ROCKERNEL_CHECK=all` checks a whole program, and `cargo rockernel profile` profiles one. These
//! functions do the same for the launches that the calling thread makes inside a closure, so tests
//! that run side by side do not affect each other.

pub use rockernel_emulator::{
    Checks, Counts, Instructions, LdsTraffic, Line, Profile, Traffic, UnknownCheck,
};

use crate::backend::emulator::watch::{self, Profiles, Scope, scoped};
use crate::sync::{Mutex, Rank};
use crate::{Device, Error, Result};

/// Runs `work` with these checks turned on. A finding is a failure of its launch, as a panic is.
///
/// Reads of an unwritten buffer are found only if it too was allocated with
/// [`Checks::UNINITIALISED`] on. On a real GPU this only runs `work`.
///
/// ```
/// use rockernel::emulator::{Checks, checking};
///
/// let gpu = rockernel::Device::open("emu:gfx1100")?;
/// checking(Checks::ALL, || {
///     // Allocate and launch here.
///     gpu.synchronize()
/// })?;
/// # Ok::<(), rockernel::Error>(())
/// ```
pub fn checking<R>(checks: Checks, work: impl FnOnce() -> R) -> R {
    let change = |scope: &mut Scope| {
        scope.added = scope.added | checks;
        scope.ignored = scope.ignored.without(checks);
    };
    scoped(change, work)
}

/// Runs `work` with these checks turned off, for a kernel that, say, races on purpose.
pub fn ignoring<R>(checks: Checks, work: impl FnOnce() -> R) -> R {
    watch::ignoring(checks, work)
}

/// Runs `work` with waves taking short turns in a random order, as `ROCKERNEL_SEED` does.
///
/// Each launch then runs on one thread, so a seed gives the same result every time.
pub fn with_seed<R>(seed: u64, work: impl FnOnce() -> R) -> R {
    scoped(|scope| scope.seed = Some(seed), work)
}

/// Runs `work`, waits for the device, and returns a profile for each kernel that `work` launched
/// there, in the order in which they ended.
///
/// ```
/// let gpu = rockernel::Device::open("emu:gfx1100")?;
/// let profiles = rockernel::emulator::profile(&gpu, || {
///     // Launch here.
///     Ok(())
/// })?;
/// for profile in profiles {
///     println!("{profile}");
///     assert_eq!(profile.total.lds.bank_conflicts, 0);
/// }
/// # Ok::<(), rockernel::Error>(())
/// ```
///
/// # Errors
///
/// If the device is not emulated, or `work` or a kernel fails.
pub fn profile(device: &Device, work: impl FnOnce() -> Result<()>) -> Result<Vec<Profile>> {
    if !device.gpu().capabilities.counts_instructions {
        return Err(Error::unsupported(
            format_args!("{device} cannot count what a kernel executes"),
            "profile on `emu:gfx1100` or `emu:gfx942`",
        ));
    }
    let profiles = Profiles::new(Mutex::new(Rank::Backend, Vec::new()));
    let gatherer = (watch::address(&*device.gpu().backend), profiles.clone());
    scoped(|scope| scope.gatherers.push(gatherer), work)?;
    device.synchronize()?;
    Ok(std::mem::take(&mut profiles.lock()))
}
