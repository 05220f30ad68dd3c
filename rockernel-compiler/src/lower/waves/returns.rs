//! Keeps a wave operation in the iteration of its caller's loop.
//!
//! A function's result may end that loop. Once the function is inlined, LLVM would make a `break` of the branch
//! with the operation. So all lanes meet at an [anchor](super::anchors) before they return:
//!
//! ```text
//! fn try_once() -> bool {              fn try_once() -> bool {
//!     if mine { operation(); }    →        if mine { operation(); }
//!     mine                                 anchor();
//! }                                        mine
//!                                      }
//! ```
//!
//! A function that no loop calls is left alone, and so is one that runs each of its operations in every call.

use std::collections::HashSet;

use super::anchors::{self, Purpose};
use super::operations::Operations;
use super::outline::Outline;
use crate::analysis::call_graph::CallGraph;
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::llvm::{Module, Opcode, Value};

/// `holders` are the functions that hold one of the `operations`.
pub(super) fn anchor<'ctx>(
    module: &Module<'ctx>,
    operations: &Operations<'ctx>,
    holders: &[Value<'ctx>],
) {
    if holders.is_empty() {
        return;
    }
    let repeated = called_repeatedly(module, operations, holders);
    for &function in holders {
        if repeated.contains(&function) {
            anchor_in(module, operations, function);
        }
    }
}

/// The functions that one of `holders` calls in a loop, directly or not.
fn called_repeatedly<'ctx>(
    module: &Module<'ctx>,
    operations: &Operations<'ctx>,
    holders: &[Value<'ctx>],
) -> HashSet<Value<'ctx>> {
    let graph = CallGraph::of(module);
    let mut repeated = HashSet::new();
    for &function in holders {
        let mut callees = Vec::new();
        for callee in callees_in_loops(operations, function) {
            if callee.is_function() {
                callees.push(callee);
            } else {
                // A pointer may lead to any of the functions that this one can call.
                callees.extend(graph.callees(function));
            }
        }
        // LLVM may make a loop of recursion.
        if graph.below(function).contains(&function) {
            callees.push(function);
        }
        for callee in callees {
            if repeated.insert(callee) {
                repeated.extend(graph.below(callee));
            }
        }
    }
    repeated
}

/// The functions and pointers that a function's loops call, and that lead to an operation.
fn callees_in_loops<'ctx>(
    operations: &Operations<'ctx>,
    function: Value<'ctx>,
) -> Vec<Value<'ctx>> {
    let cfg = Cfg::of(function);
    let loops = Loop::all(&cfg);
    let mut calls = operations.calls_in(function);
    calls.retain(|&call| {
        cfg.block_of(call)
            .is_some_and(|block| loops.iter().any(|cycle| cycle.contains(block)))
    });
    calls.into_iter().filter_map(Value::callee).collect()
}

/// Puts an anchor before each return that a lane can reach without running all of the function's operations.
fn anchor_in<'ctx>(module: &Module<'ctx>, operations: &Operations<'ctx>, function: Value<'ctx>) {
    let outline = Outline::of(function);
    let sites = outline.sites(operations);
    let cfg = &outline.cfg;
    for (index, block) in cfg.blocks.iter().enumerate() {
        if block.terminator.is(Opcode::Ret)
            && sites.iter().any(|site| !cfg.dominates(site.block, index))
        {
            anchors::insert(module, block.terminator, Purpose::Lanes);
        }
    }
}
