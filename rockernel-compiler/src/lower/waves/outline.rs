//! A function as rustc wrote it, with the expression of the source that each of its loops comes from.
//!
//! The blocks of a loop's cycle all lie in that expression, so it is the innermost loop of the source around
//! them. It may hold more: the branches that leave the loop.

use std::collections::{BTreeSet, HashMap};

use super::operations::Operations;
use super::scopes::{Author, Scope, Scopes};
use super::source::{Expression, Sources};
use crate::analysis::cfg::Cfg;
use crate::llvm::{Opcode, Value};
use crate::marker::Marker;

/// An instruction that stands for something in the source.
#[derive(Clone, Copy)]
pub(super) struct Step<'ctx> {
    pub instruction: Value<'ctx>,
    pub block: usize,
    pub scope: Scope,
}

/// What is known of a loop's expression: it contains `least`, and `most` contains it.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub least: Scope,
    pub most: Scope,
    /// Whether it was found in the source. The two are then the same.
    pub is_read: bool,
}

pub(super) struct Outline<'ctx> {
    pub cfg: Cfg<'ctx>,
    pub no_return: Vec<bool>,
    pub scopes: Scopes<'ctx>,
    /// In their order within each block, and without those on paths to a panic.
    pub steps: Vec<Step<'ctx>>,
    /// The first block in which each scope computes anything.
    starts: HashMap<Scope, usize>,
    /// For each block that ends in an unconditional branch, that branch's scope.
    jumps: HashMap<usize, Scope>,
}

impl<'ctx> Outline<'ctx> {
    pub(super) fn of(function: Value<'ctx>) -> Self {
        let cfg = Cfg::of(function);
        let mut outline = Self {
            no_return: cfg.no_return(),
            cfg,
            scopes: Scopes::default(),
            steps: Vec::new(),
            starts: HashMap::new(),
            jumps: HashMap::new(),
        };
        for instruction in function.instructions() {
            outline.add(instruction);
        }
        outline
    }

    fn add(&mut self, instruction: Value<'ctx>) {
        let block = self.cfg.block_of(instruction);
        let block = block.filter(|&block| !self.no_return[block]);
        let Some((block, scope)) = block.zip(self.scopes.of(instruction)) else {
            return;
        };
        if instruction.is(Opcode::Br) && self.cfg.blocks[block].successors.len() == 1 {
            self.jumps.insert(block, scope);
        } else if !is_bookkeeping(instruction) {
            self.steps.push(Step {
                instruction,
                block,
                scope,
            });
            for outer in self.scopes.outwards(scope) {
                match self.starts.get(&outer) {
                    Some(&start) if start <= block => break,
                    _ => self.starts.insert(outer, block),
                };
            }
        }
    }

    /// The wave operations. One of the device library counts as a whole, and stands where it starts: the
    /// branches and loops inside it are the same for all its lanes.
    pub(super) fn sites(&self, operations: &Operations<'ctx>) -> Vec<Step<'ctx>> {
        let steps = self.steps.iter();
        let calls = steps.filter(|step| operations.include(step.instruction));
        Vec::from_iter(calls.map(|&call| match self.library_call(call) {
            Some(scope) => Step {
                scope,
                block: self.starts[&scope],
                ..call
            },
            None => call,
        }))
    }

    /// The body of the outermost function of the device library that a call is part of, if any.
    fn library_call(&self, call: Step<'ctx>) -> Option<Scope> {
        let callee = call.instruction.callee()?;
        if !callee.is_declaration() && Author::of(&callee.name()) == Author::User {
            return None;
        }
        let scopes = self.scopes.outwards(call.scope);
        let library = scopes.take_while(|&scope| self.scopes.author(scope) != Author::User);
        library
            .filter(|&scope| self.scopes.author(scope) == Author::DeviceLibrary)
            .last()
    }

    /// The innermost scope around the blocks of a cycle.
    pub(super) fn around(&self, cycle: &BTreeSet<usize>) -> Option<Scope> {
        let steps = self.steps.iter().filter(|step| cycle.contains(&step.block));
        let scopes = steps.map(|step| step.scope);
        scopes.reduce(|a, b| self.scopes.around(a, b))
    }

    /// The loop of the source that has this cycle. Those in `taken` have cycles of their own inside it.
    pub(super) fn extent(
        &self,
        sources: &mut Sources<'_>,
        header: usize,
        cycle: &BTreeSet<usize>,
        taken: &[Scope],
    ) -> Option<Extent> {
        let least = self.around(cycle)?;
        let body = self.scopes.body(least);
        // An expression that computes something before the header is more than the loop.
        let outwards = self.scopes.outwards(least);
        let candidates = outwards.take_while(|&each| each != body && self.starts[&each] >= header);
        let mut outermost = least;
        let mut most = None;
        for scope in candidates {
            outermost = scope;
            match sources.expression(&self.scopes.position(scope)) {
                Expression::Other => {}
                Expression::Loop if taken.contains(&self.whole(scope)) => {}
                Expression::Loop if most.is_none() => {
                    return Some(Extent {
                        least: scope,
                        most: scope,
                        is_read: true,
                    });
                }
                Expression::Loop | Expression::Unknown => most = Some(scope),
            }
        }
        Some(self.extent_from_jumps(header, cycle, least, most.unwrap_or(outermost)))
    }

    /// Without the source, the jumps to the header tell, unless rustc has folded them into other branches.
    fn extent_from_jumps(
        &self,
        header: usize,
        cycle: &BTreeSet<usize>,
        mut least: Scope,
        mut most: Scope,
    ) -> Extent {
        for from in &self.cfg.blocks[header].predecessors {
            let Some(&jump) = self.jumps.get(from) else {
                continue;
            };
            if self.scopes.contains(most, jump) && self.scopes.contains(jump, least) {
                least = jump;
                // The jump into a loop belongs to the loop itself, and one back to some part of it.
                if !cycle.contains(from) {
                    most = jump;
                }
            }
        }
        Extent {
            least,
            most,
            is_read: false,
        }
    }

    /// The outermost scope that starts where this one does. rustc makes several of one `for` or `while`.
    pub(super) fn whole(&self, scope: Scope) -> Scope {
        let position = self.scopes.position(scope);
        let outwards = self.scopes.outwards(scope);
        let alike = outwards.take_while(|&outer| self.scopes.position(outer) == position);
        alike.last().unwrap_or(scope)
    }
}

/// Whether an instruction is one that rustc or this pass adds, and whose place in the source says little.
fn is_bookkeeping(instruction: Value<'_>) -> bool {
    match instruction.callee() {
        Some(callee) => {
            let name = callee.name();
            name.starts_with("llvm.lifetime.") || name == Marker::Anchor.symbol()
        }
        None => instruction
            .location()
            .is_none_or(|location| location.line() == 0),
    }
}
