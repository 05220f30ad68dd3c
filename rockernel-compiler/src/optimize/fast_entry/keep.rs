//! Makes fast entries of the candidates, and answers the hints that are left in all other code.
//!
//! ```text
//! %y = call @implied(%row)                   ; %y is %row
//! %once = call @usually(%covers)       =>    ; %once is false
//! call @buffer(%start, %len, ..)             ; erased
//! ```
//!
//! A candidate is dropped if its conditions cannot be written down, or if it has a call that will not be inlined.

use rockernel_code_object::FastEntry;

use super::{Candidate, Finished, calls_only};
use crate::error::Result;
use crate::llvm::Module;
use crate::lower::panic::merge_panic_exits;
use crate::marker::Marker;
use crate::vendor::Vendor;

/// Moves the candidates that can be fast entries to `entries`, and erases the rest.
pub(crate) fn keep(
    module: &Module<'_>,
    candidates: &mut Vec<Candidate>,
    entries: &mut Vec<Finished>,
) -> Result<()> {
    for candidate in candidates.drain(..) {
        let function = candidate.function(module)?;
        // The stack is sized for the general entry, so this one must need none.
        let needs_no_stack = calls_only(&function.instructions(), merge_panic_exits::is_merged);
        match candidate.terms.conditions() {
            Some(conditions) if needs_no_stack => entries.push(Finished {
                listing: FastEntry {
                    kernel: candidate.kernel,
                    symbol: candidate.symbol,
                    nvidia: module.vendor == Vendor::Nvidia,
                    conditions,
                },
                buffers: candidate.buffers,
            }),
            _ => function.erase(),
        }
    }
    dismiss_hints(module);
    Ok(())
}

/// Gives every hint the answer that assumes nothing.
fn dismiss_hints(module: &Module<'_>) {
    for call in module.marker_calls(Marker::Implied) {
        call.replace_with(call.operand(0));
    }
    for call in module.marker_calls(Marker::Usually) {
        call.replace_with(call.with_value(0));
    }
    for call in module.marker_calls(Marker::Buffer) {
        call.erase();
    }
}
