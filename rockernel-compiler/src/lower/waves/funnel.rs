//! Sends several edges through one new block, where the lanes that take them meet before they go on.
//!
//! ```text
//! a: br x          a: br funnel
//! b: br y     →    b: br funnel
//!                  funnel: br (came from a), x, y
//! ```
//!
//! A value that then no longer dominates its uses goes through a stack slot, which `sroa` removes.

use crate::analysis::cfg::Cfg;
use crate::llvm::{Block, Builder, Opcode, Phi, Predicate, Type, Value};

/// One successor of a terminator.
#[derive(Clone, Copy)]
pub(super) struct Edge<'ctx> {
    terminator: Value<'ctx>,
    index: usize,
}

impl<'ctx> Edge<'ctx> {
    /// The edges from a block to those that are `wanted`.
    pub(super) fn all_from(
        cfg: &Cfg<'ctx>,
        block: usize,
        wanted: impl Fn(usize) -> bool,
    ) -> Vec<Self> {
        let terminator = cfg.blocks[block].terminator;
        let successors = cfg.blocks[block].successors.iter().enumerate();
        let chosen = successors.filter(|&(_, &to)| wanted(to));
        Vec::from_iter(chosen.map(|(index, _)| Self { terminator, index }))
    }

    /// The edges from any of `sources` to one block.
    pub(super) fn all_to(cfg: &Cfg<'ctx>, sources: &[usize], target: usize) -> Vec<Self> {
        let mut edges = Vec::new();
        for &from in sources {
            edges.extend(Self::all_from(cfg, from, |to| to == target));
        }
        edges
    }

    /// Splits a block before an instruction, and gives the edge between the two parts.
    pub(super) fn split_before(instruction: Value<'ctx>) -> Self {
        Self {
            terminator: instruction.split_block(),
            index: 0,
        }
    }

    /// The same, after an instruction that is no terminator.
    pub(super) fn split_after(instruction: Value<'ctx>) -> Self {
        Self::split_before(next(instruction))
    }

    fn target(self) -> Block<'ctx> {
        self.terminator.successors()[self.index]
    }
}

/// Returns the new block's terminator, which branches straight to the target of the first edge.
pub(super) fn join<'ctx>(edges: &[Edge<'ctx>]) -> Value<'ctx> {
    let function = edges[0].terminator.block().function();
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
        let number = targets.iter().position(|&target| target == edge.target());
        let number = number.expect("each edge's target is listed");
        // Two edges may come from one block, and the phi can only tell blocks apart.
        let approach = Builder::in_new_block(function);
        approach.jump(funnel.block());
        edge.terminator.set_successor(edge.index, approach.block());
        choices.push((approach.constant(4, number as u64), approach.block()));
    }
    let terminator = dispatch(&funnel, function, funnel.phi(&choices), &targets);
    restore_dominance(function);
    terminator
}

/// Writes a chain of branches to the target whose number is `choice`, and returns the first of them.
fn dispatch<'ctx>(
    builder: &Builder<'ctx>,
    function: Value<'ctx>,
    choice: Value<'ctx>,
    targets: &[Block<'ctx>],
) -> Value<'ctx> {
    let (&last, others) = targets.split_last().expect("a funnel has an edge");
    let first = builder.block();
    for (number, &target) in (0..).zip(others) {
        let is_chosen = builder.compare(Predicate::Eq, choice, builder.constant(4, number));
        let otherwise = function.new_block();
        builder.branch(is_chosen, target, otherwise);
        builder.move_to_end(otherwise);
    }
    builder.jump(last);
    first.terminator()
}

/// Replaces a block's phis by loads, so that it does not matter which blocks lead to it.
fn demote_phis<'ctx>(function: Value<'ctx>, block: Block<'ctx>) {
    for phi in block.phis().into_iter().map(Phi::value) {
        let slot = stack_slot(function, phi.ty());
        for (index, value) in phi.operands().into_iter().enumerate() {
            Builder::before(place_of_use(phi, index)).store(slot, value);
        }
        // A later phi's store may be of this phi, so the load comes before anything else in the block.
        let loaded = Builder::before(block.first_after_phis()).load(phi.ty(), slot);
        phi.replace_with(loaded);
    }
}

/// Passes each value through a stack slot to those of its uses that it does not dominate.
fn restore_dominance(function: Value<'_>) {
    let cfg = Cfg::of(function);
    for value in function.instructions() {
        if let Some(slot) = load_where_not_dominated(function, &cfg, value) {
            let place = if value.is(Opcode::Phi) {
                value.block().first_after_phis()
            } else {
                next(value)
            };
            Builder::before(place).store(slot, value);
        }
    }
}

/// Makes those uses of one value load it, and returns their slot if there are any.
fn load_where_not_dominated<'ctx>(
    function: Value<'ctx>,
    cfg: &Cfg<'ctx>,
    value: Value<'ctx>,
) -> Option<Value<'ctx>> {
    let home = cfg.block_of(value)?;
    let mut slot = None;
    for user in value.users() {
        for (index, operand) in user.operands().into_iter().enumerate() {
            if operand != value {
                continue;
            }
            let place = place_of_use(user, index);
            let block = cfg.block_of(place);
            if block.is_some_and(|block| !cfg.dominates(home, block)) {
                let slot = *slot.get_or_insert_with(|| stack_slot(function, value.ty()));
                user.set_operand(index, Builder::before(place).load(value.ty(), slot));
            }
        }
    }
    slot
}

/// The instruction before which an operand must be known. For a phi that is in the block that it comes from.
fn place_of_use(user: Value<'_>, index: usize) -> Value<'_> {
    match user.as_phi() {
        Some(phi) => {
            let (_, from) = phi.incoming()[index];
            from.terminator()
        }
        None => user,
    }
}

/// A new stack slot in the entry block, which is the only place where `sroa` looks for one.
pub(super) fn stack_slot<'ctx>(function: Value<'ctx>, ty: Type<'ctx>) -> Value<'ctx> {
    Builder::before(function.entry_block().first()).stack_slot(ty)
}

fn next(instruction: Value<'_>) -> Value<'_> {
    instruction.next().expect("a block ends with a terminator")
}
