//! Keeps a shuffle from being merged into an instruction whose second operand is a scalar register or a constant.
//!
//! RDNA 3 has no such instruction, but LLVM makes it where the other operand is uniform and the operation needs the
//! long encoding, as `(shuffle(y) ^ uniform) + z` does. So a shuffle is merged only where the other operand comes from
//! a shuffle too, which puts that in a vector register. That holds in all steps of a wave's sum but the first:
//!
//! ```text
//! %s = update.dpp(%x)            %s = update.dpp(%x)
//! %a = add i32 %x, %s            %a = add i32 %x, copy(%s)
//! %t = update.dpp(%a)       →    %t = update.dpp(%a)
//! %b = add i32 %a, %t            %b = add i32 %a, %t
//! ```
//!
//! It follows [`dpp_combine`](super::dpp_combine), which has hidden each shuffle from all but commutative operations.

use rockernel_code_object::Arch;

use super::dpp_combine::{is_symmetric, shuffled_operand};
use crate::llvm::{Module, Opcode, Value};

/// How many operations back a shuffle is looked for.
const DEPTH: u32 = 4;

pub(crate) fn apply(module: &Module<'_>, arch: Arch) {
    if arch.generation() != 11 {
        return;
    }
    let mut shuffles = module.instructions();
    shuffles.retain(|instruction| shuffled_operand(*instruction).is_some());
    // All are judged first, since a copy hides a shuffle from this pass too.
    let exposed = Vec::from_iter(shuffles.into_iter().map(|shuffle| {
        let mut users = shuffle.users();
        users.retain(|user| is_symmetric(*user) && may_have_a_scalar(*user));
        (shuffle, users)
    }));
    for (shuffle, users) in exposed {
        if !users.is_empty() {
            shuffle.hide_from(&users);
        }
    }
}

/// Whether an operation, or one that takes the result of this cast, may have an operand in a scalar register.
fn may_have_a_scalar(user: Value<'_>) -> bool {
    match user.is(Opcode::BitCast) {
        true => user.users().into_iter().any(may_have_a_scalar),
        false => !user
            .arguments()
            .into_iter()
            .all(|operand| comes_from_a_shuffle(operand, DEPTH)),
    }
}

fn comes_from_a_shuffle(value: Value<'_>, depth: u32) -> bool {
    if shuffled_operand(value).is_some() {
        return true;
    }
    let keeps_lanes_apart =
        value.is(Opcode::BitCast) || (value.is_instruction() && is_symmetric(value));
    depth > 0
        && keeps_lanes_apart
        && value
            .arguments()
            .into_iter()
            .any(|operand| comes_from_a_shuffle(operand, depth - 1))
}
