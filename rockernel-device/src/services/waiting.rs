//! Waiting for another wave, which may have panicked.

use super::wire::Outcome;
use super::{context, global, shared_with_host, wave};
use crate::abi::Header;

crate::marker::markers! {
    /// Ends the calling work-item, but lets the lanes of its wave that have panicked report first.
    safe fn leave() -> !;
}

/// What the build calls for [`leave`] where it cannot just return from the kernel.
#[cfg(gpu)]
#[unsafe(no_mangle)]
pub(crate) extern "C" fn __rockernel_leave_wave() -> ! {
    crate::marker::end_wave()
}

/// What the build calls, in a kernel that waits, before each branch of which one side panics.
///
/// A lane of an AMD wave gets to its panic only once the others have left the loops around it, or even
/// the kernel. They may be waiting for that very lane.
#[cfg(gpu)]
#[unsafe(no_mangle)]
pub(crate) extern "C" fn __rockernel_raise_panic_flag(
    header: &Header,
    condition: bool,
    panics_if: bool,
) {
    if condition == panics_if {
        super::context_of(header).panic_flag.store(header.tag);
    }
    wave::stay_together();
}

/// Ends the calling work-item if one of this launch has panicked.
///
/// A loop that waits for another wave calls it each time round, since that wave may be gone.
#[inline(always)]
pub(crate) fn end_if_failed() {
    let (context, tag) = (context(), Header::current().tag);
    if context.panic_flag.load() == tag {
        // Leaving may end the very wave whose lane was about to report.
        let outcome = global::<Outcome>(context.outcome(tag));
        // SAFETY: the word is in the launch's outcome.
        unsafe { shared_with_host(&raw mut (*outcome).failed) }.store(tag);
        leave()
    }
}

/// Waits until `ready` returns true, for what another wave of this launch does.
///
/// A bare `while` loop would spin for ever if that wave panicked. This one then ends the calling
/// work-item too, so that the host gets the panic.
///
/// The other wave must be running: the GPU need not start a workgroup while this one waits. On AMD
/// it cannot be the caller's own wave, whose lanes leave a loop together.
///
/// ```
/// use rockernel::prelude::*;
///
/// fn wait_for_turn(turn: &Atomic<u32>, mine: u32) {
///     grid::spin_until(|| turn.load() == mine);
/// }
/// ```
#[inline(always)]
pub fn spin_until(mut ready: impl FnMut() -> bool) {
    while !ready() {
        end_if_failed();
        wave::relax();
    }
}
