//! Makes the checks that remain in a function cheap, however many there are.
//!
//! While LLVM optimises, a check is a branch to a call that does not return, the form that it reasons about best. These
//! passes run afterwards, for each arch.
//!
//! | Pass | What it does |
//! |---|---|
//! | [`flatten()`] | Makes each check one call, a [`FlatCheck`], so that the code between the checks is one block. |
//! | [`hoist()`] | Makes before a loop the checks that all its iterations share. |
//! | [`merge()`] | Makes one check of several. |
//! | [`branch()`] | On NVIDIA, makes each a branch again. |
//! | [`vote()`] | On AMD, makes each a branch that the whole wave takes or none of it. |

mod branch;
mod cold;
pub(crate) mod conjunction;
mod flatten;
mod hoist;
mod merge;
pub(crate) mod report;
mod vote;

pub(crate) use self::branch::branch;
pub(crate) use self::flatten::flatten;
pub(crate) use self::hoist::hoist;
pub(crate) use self::merge::merge;
pub(crate) use self::vote::vote;
use crate::llvm::{Block, Builder, Module, Value};
use crate::marker::Marker;

/// How many times likelier it is that a check passes, which keeps its report out of the straight path.
pub(crate) const PASSING_WEIGHT: u32 = 1 << 20;

/// A call of [`Marker::Check`]. Unless its first argument is true, it calls `__rockernel_panic_site` with the others.
#[derive(Clone, Copy)]
struct FlatCheck<'ctx>(Value<'ctx>);

/// The blocks that a check has become.
struct Split<'ctx> {
    /// The jump to `next`, which is to become the check's branch.
    jump: Value<'ctx>,
    /// An empty block.
    failed: Block<'ctx>,
    next: Block<'ctx>,
}

impl<'ctx> FlatCheck<'ctx> {
    fn of(instruction: Value<'ctx>) -> Option<Self> {
        (instruction.called_marker() == Some(Marker::Check)).then_some(Self(instruction))
    }

    /// Those of a function, in its order.
    fn all(module: &Module<'ctx>, function: Value<'ctx>) -> Vec<Self> {
        let calls = module.marker_calls_in(function, Marker::Check);
        calls.into_iter().map(Self).collect()
    }

    fn write(
        module: &Module<'ctx>,
        builder: &Builder<'ctx>,
        passes: Value<'ctx>,
        report: &[Value<'ctx>],
    ) {
        let arguments = [&[passes], report].concat();
        let types = Vec::from_iter(arguments.iter().map(|argument| argument.ty()));
        let signature = module.context.void_type().function(&types);
        let marker = module.function_or_declare(Marker::Check.symbol(), signature);
        builder.call(marker, &arguments);
    }

    fn passes(self) -> Value<'ctx> {
        self.0.operand(0)
    }

    /// The arguments for `__rockernel_panic_site`.
    fn report(self) -> Vec<Value<'ctx>> {
        self.0.arguments().split_off(1)
    }

    /// Ends a block before the check, which stays as the first instruction of the next.
    fn split(self) -> Split<'ctx> {
        let jump = self.0.split_block();
        let next = self.0.block();
        Split {
            jump,
            failed: next.function().new_block(),
            next,
        }
    }
}
