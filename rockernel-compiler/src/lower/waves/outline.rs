//! A function as rustc wrote it, with the expression of the source that each of its loops comes from.
//!
//! The blocks of a loop's cycle all lie in that expression, so it is the innermost loop of the source around
//! them. It may hold more: the branches that leave the loop.

use std::collections::{BTreeSet, HashMap};

use super::anchors;
use super::operations::Operations;
use super::scopes::{Author, Scope, Scopes};
use super::source::{Expression, Sources};
use crate::analysis::cfg::Cfg;
use crate::llvm::Value;

/// An instruction that stands for something in the source.
#[derive(Clone, Copy)]
pub(super) struct Step<'ctx> {
    pub instruction: Value<'ctx>,
    pub block: usize,
    pub scope: Scope,
}

/// Bounds on the expression of the source that a loop comes from.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// The loop's expression contains this one.
    pub least: Scope,
    /// This one contains the loop's expression.
    pub most: Scope,
    /// Whether it was found in the source. The two are then the same.
    pub is_read: bool,
}

pub(super) struct Outline<'ctx> {
    pub cfg: Cfg<'ctx>,
    /// For each block, whether it is on a path to a panic.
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
        let Some(scope) = self.scopes.of(instruction) else {
            return;
        };
        let block = self.cfg.block_of(instruction);
        let Some(block) = block.filter(|&block| !self.no_return[block]) else {
            return;
        };
        if instruction.jump_target().is_some() {
            self.jumps.insert(block, scope);
        } else if !is_bookkeeping(instruction) {
            self.steps.push(Step {
                instruction,
                block,
                scope,
            });
            self.note_start(scope, block);
        }
    }

    /// Notes that a scope, and so each one around it, computes something in a block.
    fn note_start(&mut self, scope: Scope, block: usize) {
        for outer in self.scopes.outwards(scope) {
            // Those further out start no later than this one.
            if self.starts.get(&outer).is_some_and(|&start| start <= block) {
                break;
            }
            self.starts.insert(outer, block);
        }
    }

    /// The *sites*, which are the steps that are wave operations. An operation of the device library counts as a
    /// whole, and stands where it starts: the branches and loops inside it are the same for all its lanes.
    pub(super) fn sites(&self, operations: &Operations<'ctx>) -> Vec<Step<'ctx>> {
        let mut sites = self.steps.clone();
        sites.retain(|step| operations.include(step.instruction));
        for site in &mut sites {
            if let Some(body) = self.library_call(*site) {
                site.scope = body;
                site.block = self.starts[&body];
            }
        }
        sites
    }

    /// The body of the outermost function of the device library that a call is part of, if any.
    fn library_call(&self, call: Step<'ctx>) -> Option<Scope> {
        let callee = call.instruction.callee()?;
        if !callee.is_declaration() && Author::of(&callee.name()) == Author::User {
            return None;
        }
        self.scopes
            .outwards(call.scope)
            .take_while(|&scope| self.scopes.author(scope) != Author::User)
            .filter(|&scope| self.scopes.author(scope) == Author::DeviceLibrary)
            .last()
    }

    /// The innermost scope around the blocks of a cycle.
    pub(super) fn around(&self, cycle: &BTreeSet<usize>) -> Option<Scope> {
        let steps = self.steps.iter().filter(|step| cycle.contains(&step.block));
        let scopes = steps.map(|step| step.scope);
        scopes.reduce(|a, b| self.scopes.around(a, b))
    }

    /// The loop of the source that has this cycle. The loops in `taken` cannot be it, since they have cycles of
    /// their own inside this one.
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
        // This stays `None` until an expression cannot be read. From then on, any candidate may be the loop.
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

    /// Narrows the bounds by the scopes of the jumps to the header, unless rustc has folded those into other branches.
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
                // The jump into a loop has the loop's own scope. A jump back may have that of any part of it.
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
    if instruction.callee().is_some() {
        return instruction.calls_intrinsic(&["llvm.lifetime."]) || anchors::is_anchor(instruction);
    }
    let location = instruction.location();
    location.is_none_or(|location| location.line() == 0)
}
