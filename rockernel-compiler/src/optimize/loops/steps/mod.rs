//! Lets a loop over `(start..end).step_by(step)` test its counter, in place of a number of steps.
//!
//! `core` divides to find that number. That is dear, and hides that the counter stays below `end`.
//!
//! ```text
//! %count = div_ceil(usub.sat(%end, %start), %step)
//! %left = phi [ %count, .. ], [ %left - 1, .. ]
//! %k = phi [ %start, .. ], [ %k + %step, .. ]      =>    %k = phi [ %start, .. ], [ uadd.sat(%k, %step), .. ]
//! br (%left != 0), %body, %exit                          br (%k < %end), %body, %exit
//! ```
//!
//! `fold` and its kin count up to that number, and are changed likewise. The pass must run once the iterators are
//! inlined, and before LLVM rotates the loop.

mod count;

use crate::analysis::cfg::Cfg;
use crate::analysis::expr::Relation;
use crate::analysis::loops::Loop;
use crate::llvm::{Builder, Module, Predicate, Value};

pub(crate) fn test_counters(module: &Module<'_>) {
    for function in module.definitions() {
        let cfg = Cfg::of(function);
        for cycle in Loop::all(&cfg) {
            test_counter(&cfg, &cycle);
        }
    }
}

/// A phi of a loop's header, with its first value and what each iteration adds.
#[derive(Clone, Copy)]
struct Counter<'ctx> {
    phi: Value<'ctx>,
    first: Value<'ctx>,
    step: Value<'ctx>,
}

impl<'ctx> Counter<'ctx> {
    fn of(cfg: &Cfg<'ctx>, cycle: &Loop, phi: Value<'ctx>) -> Option<Self> {
        if phi.as_phi().is_none() || cfg.block_of(phi) != Some(cycle.header) {
            return None;
        }
        let mut incoming = <[_; 2]>::try_from(cfg.incoming(phi)).ok()?;
        incoming.sort_by_key(|&(_, from)| from);
        let [(first, _), (next, _)] = incoming;
        let step = next.step_from(phi)?;
        Some(Self { phi, first, step })
    }
}

/// `None` if it changes nothing.
fn test_counter<'ctx>(cfg: &Cfg<'ctx>, cycle: &Loop) -> Option<()> {
    let &[latch] = &cycle.latches[..] else {
        return None;
    };
    let branch = cfg.branch(cycle.header)?;
    let successors = &cfg.blocks[cycle.header].successors;
    let goes_on_if = cycle.contains(successors[0]);
    let body = successors[usize::from(!goes_on_if)];
    if cycle.contains(successors[1]) == goes_on_if
        || cfg.blocks[body].predecessors != [cycle.header]
    {
        return None;
    }
    let count = iterations(cfg, cycle, Relation::of(branch.condition(), goes_on_if)?)?;
    let header = branch.instruction().block();
    let mut counters = header
        .phis()
        .into_iter()
        .filter_map(|phi| Counter::of(cfg, cycle, phi.value()));
    let (counter, end) = counters.find_map(|counter| {
        Some((
            counter,
            count::end_of(cfg, count, counter.first, counter.step)?,
        ))
    })?;

    let builder = Builder::before(header.first());
    let new = builder.empty_phi(counter.phi.ty());
    let latch = cfg.blocks[latch].terminator;
    builder.move_before(latch);
    let next = builder.intrinsic(
        "llvm.uadd.sat",
        Some(counter.phi),
        &[new.value(), counter.step],
    );
    for (_, from) in counter.phi.as_phi()?.incoming() {
        new.add_incoming(
            if from == latch.block() {
                next
            } else {
                counter.first
            },
            from,
        );
    }
    builder.move_before(branch.instruction());
    let predicate = if goes_on_if {
        Predicate::Ult
    } else {
        Predicate::Uge
    };
    branch.set_condition(builder.compare(predicate, new.value(), end));

    // The two counters differ only once no steps are left.
    let mut users = counter.phi.users();
    users.retain(|&user| {
        cfg.block_of(user)
            .is_some_and(|block| cfg.dominates(body, block))
    });
    counter.phi.redirect(&users, new.value());
    Some(())
}

/// How often a loop runs that goes on while a relation holds at its start.
fn iterations<'ctx>(cfg: &Cfg<'ctx>, cycle: &Loop, goes_on: Relation<'ctx>) -> Option<Value<'ctx>> {
    let counter = Counter::of(cfg, cycle, goes_on.left)?;
    match counter.step.signed_integer()? {
        -1 if goes_on.is_unequal() && goes_on.right.integer() == Some(0) => Some(counter.first),
        1 if goes_on.is_below() && counter.first.integer() == Some(0) => Some(goes_on.right),
        _ => None,
    }
    .filter(|&count| {
        cfg.block_of(count)
            .is_some_and(|block| !cycle.contains(block))
    })
}
