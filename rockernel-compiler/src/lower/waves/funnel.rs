//! Sends several edges through one new block, where the lanes that take them meet before they go on.
//!
//! ```text
//! a: br x            a: br funnel
//! b: br y     ──▶    b: br funnel
//!                    funnel: br (came from a), x, y
//! ```
//!
//! A value that then no longer dominates its uses goes through a stack slot, which `sroa` removes.

use crate::analysis::cfg::Cfg;
use crate::llvm::{Block, Builder, Opcode, Phi, Predicate, Value};

/// One successor of a terminator.
#[derive(Clone, Copy)]
pub(super) struct Edge<'ctx> {
    pub terminator: Value<'ctx>,
    pub index: usize,
}

impl<'ctx> Edge<'ctx> {
    /// The edges from a block to those that are `wanted`.
    pub(super) fn from(cfg: &Cfg<'ctx>, block: usize, wanted: impl Fn(usize) -> bool) -> Vec<Self> {
        let terminator = cfg.blocks[block].terminator;
        let successors = cfg.blocks[block].successors.iter().enumerate();
        let chosen = successors.filter(|&(_, &to)| wanted(to));
        Vec::from_iter(chosen.map(|(index, _)| Self { terminator, index }))
    }

    fn target(self) -> Block<'ctx> {
        self.terminator.successors()[self.index]
    }
}

/// Returns the new block's terminator, which branches straight to the target of the first edge.
pub(super) fn join<'ctx>(edges: &[Edge<'ctx>]) -> Value<'ctx> {
    let function = edges[0].terminator.function().expect("an instruction");
    let mut targets = Vec::new();
    for edge in edges {
        if !targets.contains(&edge.target()) {
            targets.push(edge.target());
            demote_phis(function, edge.target());
        }
    }

    let funnel = Builder::in_new_block(function);
    let mut choices = Vec::new();
    for edge in edges {
        let choice = targets.iter().position(|&target| target == edge.target());
        let way = Builder::in_new_block(function);
        way.jump(funnel.block());
        edge.terminator.set_successor(edge.index, way.block());
        choices.push((way.constant(4, choice.unwrap_or(0) as u64), way.block()));
    }
    let end = dispatch(&funnel, function, funnel.phi(&choices), &targets);
    restore_dominance(function);
    end
}

/// Writes a chain of branches to the target whose number is `choice`, and returns the first of them.
fn dispatch<'ctx>(
    builder: &Builder<'ctx>,
    function: Value<'ctx>,
    choice: Value<'ctx>,
    targets: &[Block<'ctx>],
) -> Value<'ctx> {
    let (&last, others) = targets.split_last().expect("an edge");
    let first = builder.block();
    for (number, &target) in (0..).zip(others) {
        let is_chosen = builder.compare(Predicate::Eq, choice, builder.constant(4, number));
        let next = function.new_block();
        builder.branch(is_chosen, target, next);
        builder.move_to_end(next);
    }
    builder.jump(last);
    first.terminator()
}

/// Replaces a block's phis by loads, so that it does not matter which blocks lead to it.
fn demote_phis<'ctx>(function: Value<'ctx>, block: Block<'ctx>) {
    for phi in block.phis().into_iter().map(Phi::value) {
        let slot = slot_for(function, phi);
        for (index, value) in phi.operands().into_iter().enumerate() {
            Builder::before(place_of_use(phi, index)).store(slot, value);
        }
        // A later phi's store may be of this phi, so the load comes before anything else in the block.
        phi.replace_with(load(first_after_phis(phi), slot, phi));
    }
}

/// Passes each value through a stack slot to those of its uses that it does not dominate.
fn restore_dominance<'ctx>(function: Value<'ctx>) {
    let cfg = Cfg::of(function);
    for value in function.instructions() {
        let Some(home) = cfg.block_of(value) else {
            continue;
        };
        let mut slot = None;
        for user in value.users() {
            for (index, operand) in user.operands().into_iter().enumerate() {
                let place = place_of_use(user, index);
                let block = cfg.block_of(place);
                if operand != value || block.is_none_or(|block| cfg.dominates(home, block)) {
                    continue;
                }
                let slot = *slot.get_or_insert_with(|| slot_for(function, value));
                user.set_operand(index, load(place, slot, value));
            }
        }
        if let Some(slot) = slot {
            Builder::before(first_after_phis(next(value))).store(slot, value);
        }
    }
}

/// The instruction before which an operand must be known. For a phi that is in the block that it comes from.
fn place_of_use(user: Value<'_>, index: usize) -> Value<'_> {
    match user.as_phi() {
        Some(phi) => phi.incoming()[index].1.terminator(),
        None => user,
    }
}

/// A stack slot for values of the type of `value`.
pub(super) fn slot_for<'ctx>(function: Value<'ctx>, value: Value<'ctx>) -> Value<'ctx> {
    Builder::before(function.entry_block().first()).stack_slot(value.ty())
}

/// Loads a value of the type of `like`.
pub(super) fn load<'ctx>(before: Value<'ctx>, slot: Value<'ctx>, like: Value<'ctx>) -> Value<'ctx> {
    Builder::before(before).load(like.ty(), slot)
}

/// The instruction after one that is no terminator.
pub(super) fn next(instruction: Value<'_>) -> Value<'_> {
    instruction.next().expect("a terminator")
}

fn first_after_phis(mut instruction: Value<'_>) -> Value<'_> {
    while instruction.is(Opcode::Phi) {
        instruction = next(instruction);
    }
    instruction
}
