//! Finds how much stack each kernel needs on one arch.
//!
//! A kernel that may recurse gets a *limit*, with which each check compares the stack's depth, and a
//! *reserve* for what can run between two checks. Any limit is sound, as long as the reserve follows from it.

use std::collections::{HashMap, HashSet};

use rockernel_code_object::KernelEntry;

use super::frames::{self, Frames};
use crate::analysis::call_graph::CallGraph;
use crate::analysis::reach::demangle;
use crate::error::{Error, Result};
use crate::llvm::{Attribute, Module, Value};
use crate::lower::format::size::is_formatting;

/// What a kernel that declares no `stack_size` has for recursion, beyond its first recursive call.
const DEFAULT_RECURSION_BYTES: u64 = 2048;

/// What `core` holds on the stack while it hands the digits of a float to a writer, which may be checked.
const FLOAT_DIGITS_BYTES: u64 = 2048;

/// A limit and a reserve that HIP is sure to give. It allows 16 KiB, but a bundle has the largest limit of
/// its archs and the largest reserve, which need not be the same arch's.
const AFFORDABLE_BYTES: u64 = 14 << 10;

/// Sets `stack_bytes` and `stack_reserve`, from the `code` that was generated after [`frames::ask`].
pub(crate) fn record(module: &Module<'_>, code: &[u8], kernels: &mut [KernelEntry]) -> Result<()> {
    let graph = CallGraph::of(module);
    let mut depths = Depths {
        graph: &graph,
        frames: frames::read(module, code)?,
        known: HashMap::new(),
    };
    for entry in kernels {
        let Some(kernel) = module.function(&entry.symbol) else {
            continue;
        };
        let below = graph.below(kernel);
        let mut after_a_check = None;
        for &checked in below
            .iter()
            .filter(|f| f.has_attribute(Attribute::ChecksStack))
        {
            // The check may have measured at the very start of its own frame.
            let depth = depths.frames[&checked] + depths.deepest(graph.callees(checked))?;
            after_a_check = after_a_check.max(Some(depth));
        }
        let unchecked = depths.until_a_check(kernel)?;
        let mut callers = below.iter().chain([&kernel]);
        let (limit, reserve) = match after_a_check {
            Some(after) => {
                let limit = match (entry.stack_bytes, room_to_format(&below)) {
                    (0, None) => unchecked + DEFAULT_RECURSION_BYTES,
                    (declared, None) => declared.into(),
                    (declared, Some(room)) => {
                        let least = match declared {
                            0 => depths.frames[&kernel] + DEFAULT_RECURSION_BYTES,
                            _ => declared.into(),
                        };
                        // Few messages go as deep as the call graph allows, so less room beats a refusal.
                        let affordable = AFFORDABLE_BYTES.saturating_sub(after);
                        least.max(affordable.min(unchecked + room))
                    }
                };
                (limit, after.max(unchecked.saturating_sub(limit)))
            }
            None if callers.any(|f| graph.calls_through_a_pointer(*f)) => (0, unchecked),
            // The image itself says what direct calls need.
            None => (0, 0),
        };
        entry.stack_bytes = u32::try_from(limit).unwrap_or(u32::MAX);
        entry.stack_reserve = u32::try_from(reserve).unwrap_or(u32::MAX);
    }
    Ok(())
}

/// The room that a kernel needs if `core::fmt` is among these functions. It calls itself through pointers,
/// and so is checked, but nobody who chooses a `stack_size` thinks of that as recursion.
fn room_to_format(functions: &HashSet<Value<'_>>) -> Option<u64> {
    let paths = functions.iter().map(|function| demangle(&function.name()));
    let needs = paths.filter(|path| is_formatting(path)).map(|path| {
        if path.contains("::flt2dec::") {
            DEFAULT_RECURSION_BYTES + FLOAT_DIGITS_BYTES
        } else {
            DEFAULT_RECURSION_BYTES
        }
    });
    needs.max()
}

struct Depths<'a, 'ctx> {
    graph: &'a CallGraph<'ctx>,
    frames: Frames<'ctx>,
    /// `None` while a function's depth is being found.
    known: HashMap<Value<'ctx>, Option<u64>>,
}

impl<'ctx> Depths<'_, 'ctx> {
    /// The most stack that a call of `function` takes before a check has passed.
    fn until_a_check(&mut self, function: Value<'ctx>) -> Result<u64> {
        if let Some(known) = self.known.get(&function) {
            let unchecked = || format!("`{}` recurses unchecked", demangle(&function.name()));
            return known.ok_or_else(|| Error::internal("sizing the stack")(unchecked()));
        }
        self.known.insert(function, None);
        let mut callees = self.graph.callees(function).to_vec();
        if function.has_attribute(Attribute::ChecksStack) {
            // A check that fails runs only what the device library has for a constant message.
            callees.retain(|&callee| {
                callee.own_symbol().is_some() && self.graph.callees(callee).is_empty()
            });
        }
        let depth = self.frames[&function] + self.deepest(&callees)?;
        self.known.insert(function, Some(depth));
        Ok(depth)
    }

    fn deepest(&mut self, functions: &[Value<'ctx>]) -> Result<u64> {
        functions.iter().try_fold(0, |most, &function| {
            Ok(most.max(self.until_a_check(function)?))
        })
    }
}
