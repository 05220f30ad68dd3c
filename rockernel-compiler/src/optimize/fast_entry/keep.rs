//! Makes fast entries of the candidates, and answers the hints that are left in all other code.
//!
//! ```text
//! %y = call @implied(%row)                   ; %y is %row
//! %once = call @usually(%covers)       =>    ; %once is false
//! call @buffer(%start, %len, ..)             ; erased
//! ```

use rockernel_code_object::FastEntry;

use super::{Candidate, Finished};
use crate::llvm::Module;
use crate::marker::Marker;
use crate::vendor::Vendor;

/// Moves the candidates to `entries`.
pub(crate) fn keep(
    module: &Module<'_>,
    candidates: &mut Vec<Candidate>,
    entries: &mut Vec<Finished>,
) {
    for candidate in candidates.drain(..) {
        entries.push(Finished {
            listing: FastEntry {
                kernel: candidate.kernel,
                symbol: candidate.symbol,
                nvidia: module.vendor == Vendor::Nvidia,
                conditions: candidate.terms.conditions(),
                reasons: candidate.terms.reasons(),
            },
            buffers: candidate.buffers,
            small_arguments: candidate.terms.small_arguments(),
        });
    }
    dismiss_hints(module);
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
