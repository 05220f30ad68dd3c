//! The checks that remain in a part, for a listing.
//!
//! They are noted while both vendors still have them as calls. AMD's later become assembly, or jumps into one inlined
//! routine, from which their sites cannot be read back.

use std::collections::{BTreeMap, HashMap};

use rockernel_code_object::SourceLine;
use serde::{Deserialize, Serialize};

use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::analysis::source::{is_worth_naming, line_of};
use crate::llvm::{MetadataKind, Module, Value};
use crate::lower::panic::read_sites::{Site, sites_of};
use crate::marker::{Marker, Routine};

/// A way for some code to panic.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
pub struct Check {
    /// The user's line, if it is known.
    pub place: Option<SourceLine>,
    /// The panic's message with `{}` for each value, unless it is put together at run time.
    pub message: Option<String>,
    /// How often its most frequent copy runs.
    pub runs: Frequency,
}

/// How often a check runs, from the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Frequency {
    /// It is in a copy of a loop that only runs on the way to a panic. One test before the loop stands for it.
    BeforeLoop,
    /// It is in no loop of its function.
    Once,
    /// It is in a loop.
    InLoop,
}

/// The checks of each function that has some, by its symbol.
pub(crate) type Checks = BTreeMap<String, Vec<Check>>;

/// Finds the checks of a module in which they have been flattened and merged.
pub(crate) fn find(module: &Module<'_>) -> Checks {
    let mut calls = module.marker_calls(Marker::Check);
    for routine in [
        Routine::PanicSite,
        Routine::PanicText,
        Routine::PanicFormatted,
    ] {
        calls.extend(module.routine(routine).into_iter().flat_map(Value::calls));
    }
    let mut by_function = HashMap::<_, Vec<_>>::new();
    for call in calls {
        by_function
            .entry(call.block().function())
            .or_default()
            .push(call);
    }

    let mut checks = Checks::new();
    for (function, calls) in by_function {
        let cfg = Cfg::of(function);
        let frequencies = frequencies(&cfg);
        let mut found = Vec::new();
        for call in calls {
            if let Some(block) = cfg.block_of(call) {
                found.extend(checks_of(call, frequencies[block]));
            }
        }
        checks.insert(function.name(), each_once(found));
    }
    checks
}

/// Sorts checks by their lines. Of the copies of one check, the most frequent stays.
pub(super) fn each_once(mut checks: Vec<Check>) -> Vec<Check> {
    checks.sort_by(|a, b| (&a.place, &a.message, b.runs).cmp(&(&b.place, &b.message, a.runs)));
    checks.dedup_by(|a, b| a.place == b.place && a.message == b.message);
    checks
}

/// How often each block runs. One that leads only to a panic counts as the block whose branch chooses it.
fn frequencies(cfg: &Cfg<'_>) -> Vec<Frequency> {
    let mut frequencies = vec![Frequency::Once; cfg.blocks.len()];
    // An inner loop overrules those around it, so it comes after them.
    for cycle in Loop::all(cfg).iter().rev() {
        let mut latches = cycle
            .latches
            .iter()
            .map(|&latch| cfg.blocks[latch].terminator);
        let frequency = match latches.any(|latch| latch.has_metadata(MetadataKind::OnlyPanics)) {
            true => Frequency::BeforeLoop,
            false => Frequency::InLoop,
        };
        for &block in &cycle.blocks {
            frequencies[block] = frequency;
        }
    }
    for (block, never_returns) in cfg.no_return().into_iter().enumerate() {
        let sources = cfg.blocks[block].predecessors.iter();
        if never_returns && let Some(most) = sources.map(|&from| frequencies[from]).max() {
            frequencies[block] = most;
        }
    }
    frequencies
}

/// The checks that one call stands for, which are several if they were merged.
fn checks_of(call: Value<'_>, runs: Frequency) -> Vec<Check> {
    let arguments = call.arguments();
    let sites = match call.called_marker() {
        Some(_) => sites_of(&arguments[1..]),
        None => sites_of(&arguments),
    };
    let mut checks = Vec::new();
    for Site { place, message } in sites {
        checks.push(Check {
            place: Some(place)
                .filter(is_worth_naming)
                .or_else(|| line_of(call)),
            message: Some(message),
            runs,
        });
    }
    if checks.is_empty() {
        checks.push(Check {
            place: line_of(call),
            message: None,
            runs,
        });
    }
    checks
}
