//! Makes each check of an AMD function cost a comparison and a scalar branch.
//!
//! A branch that only some lanes take, and that never comes back, makes the back end track those lanes in masks through
//! every enclosing loop and branch. But a panic ends the whole wave. So the wave votes, and takes a uniform branch to a
//! block that seems to come back, and in fact jumps to the [report](super::report).
//!
//! ```text
//!                                         %any = icmp ne (ballot (not %passes)), 0
//!                                         br %any, %failed, %next
//! call @check(%passes, .., %i)    =>    failed:
//!                                         %lane = cttz (ballot (not %passes))
//!                                         call asm ".. s_setpc_b64" (@report, %lane, .., readlane(%i, %lane))
//!                                         br %next
//! ```

use rockernel_code_object::Target;

use super::cold::Cold;
use super::conjunction::write_claim;
use super::report::Report;
use super::{FlatCheck, PASSING_WEIGHT, Split};
use crate::analysis::ranges::facts::Claim;
use crate::error::Result;
use crate::llvm::{Builder, Module, Opcode, Predicate, Value};
use crate::marker::Marker;

pub(crate) fn vote(module: &Module<'_>, target: Target) -> Result<()> {
    if module.marker_calls(Marker::Check).is_empty() {
        return Ok(());
    }
    let report = Report::add_to(module, target)?;
    for function in module.definitions() {
        let checks = FlatCheck::all(module, function);
        if checks.is_empty() {
            continue;
        }
        Report::reserve_registers(function);
        let cold = Cold::of(function);
        for check in checks {
            let Split { jump, failed, next } = check.split();
            let builder = Builder::before(jump);
            let lanes = failing_lanes(&builder, check, target);
            let any_fails = builder.compare(Predicate::Ne, lanes, lanes.with_value(0));
            builder
                .branch(any_fails, failed, next)
                .set_weights(1, PASSING_WEIGHT);

            // The back end branches on a vote directly only if nothing else uses it.
            builder.move_to_end(failed);
            let lanes = failing_lanes(&builder, check, target);
            report.write_jump(&builder, lanes, &cold.write_report(&builder, check));
            builder.jump(next);
            jump.erase();
            check.0.erase();
        }
        module.run_on(function, "adce")?;
    }
    Ok(())
}

/// Writes the mask of the lanes that fail a check. Each comparison gives such a mask by itself.
fn failing_lanes<'ctx>(
    builder: &Builder<'ctx>,
    check: FlatCheck<'ctx>,
    target: Target,
) -> Value<'ctx> {
    let no_lanes = builder.constant(target.wave_size() / 8, 0);
    let mut masks = Vec::new();
    for part in Claim::that(check.passes()).conjuncts() {
        let fails = write_claim(builder, part.negated());
        masks.push(builder.intrinsic("llvm.amdgcn.ballot", Some(no_lanes), &[fails]));
    }
    let all = masks
        .into_iter()
        .reduce(|a, b| builder.binary(Opcode::Or, a, b));
    all.unwrap_or(no_lanes)
}
