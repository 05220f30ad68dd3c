//! Requires the conditions that the device library says most launches meet.
//!
//! [`Marker::Usually`] gives its argument or false, and the library is right with either. With true, a loop over an
//! output runs once.
//!
//! ```text
//! %covers = icmp uge %work_items, %len           ; requires !(work_items < len)
//! %once = call @usually(%covers)           =>
//! br %once, ..                                   br true, ..
//! ```
//!
//! The answer is false for a condition that depends on memory or on a position, since the host cannot test that.

use rockernel_code_object::Purpose;

use super::{Candidate, SIMPLIFY};
use crate::analysis::cfg::Cfg;
use crate::analysis::ranges::Ranges;
use crate::analysis::ranges::facts::{Claim, FactSet};
use crate::analysis::source::reason_at;
use crate::error::Result;
use crate::llvm::{Module, Value};
use crate::marker::Marker;

/// Answers each candidate's calls of the marker.
pub(crate) fn assume_usual(module: &Module<'_>, candidates: &mut [Candidate]) -> Result<()> {
    for candidate in candidates {
        let function = candidate.function(module)?;
        module.run_on(function, SIMPLIFY)?;
        let calls = module.marker_calls_in(function, Marker::Usually);
        let cfg = Cfg::of(function);
        let mut ranges = candidate.ranges(&cfg);
        // The ranges remember values, so no call is erased until all are answered.
        let answers = Vec::from_iter(calls.iter().map(|&call| require(&mut ranges, call)));
        for (call, answer) in calls.into_iter().zip(answers) {
            call.replace_with(call.with_value(answer.into()));
        }
    }
    Ok(())
}

/// Requires the condition of a call, if it depends on the launch alone. Returns whether it is then certain to be true.
fn require<'ctx>(ranges: &mut Ranges<'_, 'ctx>, call: Value<'ctx>) -> bool {
    let mut parts = Vec::new();
    for part in Claim::that(call.operand(0)).conjuncts() {
        parts.push(ranges.ask_whether(part, FactSet::EMPTY));
    }
    // The library's only such conditions are that the grid covers an output, as a whole or on each axis.
    let purpose = match parts.len() {
        1 => Purpose::Cover,
        _ => Purpose::CoverAxis,
    };
    parts.iter().all(|part| part.shape.is_launch_constant())
        && parts
            .iter()
            .all(|part| ranges.terms.require(part.term, reason_at(purpose, call)))
}
