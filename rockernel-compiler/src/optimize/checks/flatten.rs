//! Makes each check one call.
//!
//! ```text
//!   br %passes, %next, %panic                         call @check(%passes, .., %i)
//! panic:                                        =>    ; the code of `next` follows
//!   %index = phi [ %i, .. ], [ %j, .. ]
//!   call @panic_site(.., %index)
//! ```
//!
//! What the panic's blocks compute is copied to before the call, and their branches become selects. A check stays a
//! branch if those blocks do more than arithmetic, or if its message is not in a table.

use super::FlatCheck;
use crate::analysis::cfg::Cfg;
use crate::error::Result;
use crate::llvm::{Block, Builder, Module, Opcode, Value};
use crate::marker::Routine;
use crate::optimize::copies::Copies;
use crate::optimize::speculation::{is_only_a_hint, is_speculatable};

/// The most blocks on the way from a check to its report.
const DEPTH: usize = 6;

pub(crate) fn flatten(module: &Module<'_>) -> Result<()> {
    let Some(routine) = module.routine(Routine::PanicSite) else {
        return Ok(());
    };
    for function in module.definitions() {
        if flatten_in(module, function, routine) {
            module.run_on(function, "simplifycfg,early-cse,adce")?;
        }
    }
    Ok(())
}

/// Returns whether it changed the function.
fn flatten_in<'ctx>(module: &Module<'ctx>, function: Value<'ctx>, routine: Value<'ctx>) -> bool {
    let cfg = Cfg::of(function);
    let no_return = cfg.no_return();
    let mut has_changed = false;
    for (block, node) in cfg.blocks.iter().enumerate() {
        let Some(branch) = cfg.branch(block) else {
            continue;
        };
        let passes_if = no_return[node.successors[1]];
        if no_return[node.successors[0]] == passes_if {
            continue;
        }
        has_changed = true;
        let builder = Builder::before(branch.instruction());
        let path = Path {
            builder: &builder,
            routine,
            copies: Copies::default(),
            depth: DEPTH,
        };
        if let Some(report) = path.follow(builder.block(), branch.successor(!passes_if)) {
            let passes = match passes_if {
                true => branch.condition(),
                false => builder.not(branch.condition()),
            };
            FlatCheck::write(module, &builder, passes, &report);
            branch.set_condition(module.context.truth(passes_if));
        }
    }
    has_changed
}

/// The way from a check towards its report.
#[derive(Clone)]
struct Path<'a, 'ctx> {
    builder: &'a Builder<'ctx>,
    routine: Value<'ctx>,
    /// What has been computed on the way, as it is before the check.
    copies: Copies<'ctx>,
    /// How many more blocks it may have.
    depth: usize,
}

impl<'ctx> Path<'_, 'ctx> {
    /// The routine's arguments, if the path goes on along an edge.
    fn follow(mut self, from: Block<'ctx>, block: Block<'ctx>) -> Option<Vec<Value<'ctx>>> {
        self.depth = self.depth.checked_sub(1)?;
        for instruction in block.instructions() {
            if let Some(phi) = instruction.as_phi() {
                let value = self.copies.get(phi.value_from(from)?);
                self.copies.insert(instruction, value);
            } else if instruction.callee() == Some(self.routine) {
                let arguments = instruction.arguments().into_iter();
                return Some(arguments.map(|value| self.copies.get(value)).collect());
            } else if instruction.is(Opcode::Br) {
                return self.follow_branch(instruction);
            } else if is_speculatable(instruction) {
                self.copies.write(self.builder, instruction);
            } else if !is_only_a_hint(instruction) {
                break;
            }
        }
        None
    }

    fn follow_branch(self, terminator: Value<'ctx>) -> Option<Vec<Value<'ctx>>> {
        let block = terminator.block();
        let Some(branch) = terminator.as_branch() else {
            return self.follow(block, terminator.jump_target()?);
        };
        let builder = self.builder;
        let condition = self.copies.get(branch.condition());
        let if_true = self.clone().follow(block, branch.successor(true))?;
        let if_false = self.follow(block, branch.successor(false))?;
        Some(select_report(builder, condition, &if_true, &if_false))
    }
}

/// The arguments of one report or of another.
pub(super) fn select_report<'ctx>(
    builder: &Builder<'ctx>,
    condition: Value<'ctx>,
    if_true: &[Value<'ctx>],
    if_false: &[Value<'ctx>],
) -> Vec<Value<'ctx>> {
    let mut report = Vec::new();
    for (&a, &b) in if_true.iter().zip(if_false) {
        report.push(match () {
            () if a == b || b.is_undefined() => a,
            () if a.is_undefined() => b,
            () => builder.select(condition, a, b),
        });
    }
    report
}
