//! Keeps a shuffle from being merged into an instruction whose second operand is a scalar register or a constant.
//!
//! RDNA 3 has no such instruction, but LLVM makes it where the other operand is uniform and the operation needs the
//! long encoding, as `(shuffle(y) ^ uniform) + z` does. So a shuffle is merged only where the other operand comes from
//! a shuffle too, which puts that in a vector register. In the first step of a wave's sum the other operand is the
//! shuffle's own source, which has to go to a vector register anyway. Both then take it from there:
//!
//! ```text
//!                                %v = asm "", "=v,0"(%x)
//! %s = update.dpp(%x)            %s = update.dpp(%v)
//! %a = add i32 %x, %s            %a = add i32 %v, %s
//! %t = update.dpp(%a)       →    %t = update.dpp(%a)
//! %b = add i32 %y, %t            %b = add i32 %y, copy(%t)
//! ```
//!
//! It follows [`dpp_combine`](super::dpp_combine), which has hidden each shuffle from all but commutative operations.

use rockernel_code_object::Arch;

use super::dpp_combine::{is_symmetric, shuffled_operand};
use crate::llvm::{Builder, Module, Opcode, Value};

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
        if !users.is_empty() && !share_source(shuffle, &users) {
            shuffle.hide_from(&users);
        }
    }
}

/// Gives a shuffle and its `users` one copy of its source in a vector register, if they take nothing else that may be
/// scalar. Says whether it did.
fn share_source<'ctx>(shuffle: Value<'ctx>, users: &[Value<'ctx>]) -> bool {
    let index = shuffled_operand(shuffle).expect("a shuffle");
    let word = shuffle.operand(index);
    let mut source = word;
    while source.is(Opcode::BitCast) || source.is_opaque_copy() {
        source = source.operand(0);
    }
    let operations = Vec::from_iter(users.iter().flat_map(|user| past_casts(*user)));
    let mut operands = operations.iter().flat_map(|each| each.arguments());
    if source.is_constant()
        || !operands.all(|operand| operand == source || comes_from_a_shuffle(operand, DEPTH))
    {
        return false;
    }
    let builder = Builder::before(shuffle);
    let copy = builder.divergent_copy(source);
    shuffle.set_operand(index, builder.with_bits(word, copy));
    source.redirect(&operations, copy);
    true
}

/// An operation itself, or those that take the result of a cast.
fn past_casts(user: Value<'_>) -> Vec<Value<'_>> {
    if user.is(Opcode::BitCast) {
        user.users().into_iter().flat_map(past_casts).collect()
    } else {
        vec![user]
    }
}

/// Whether an operation, or one that takes the result of this cast, may have an operand in a scalar register.
fn may_have_a_scalar(user: Value<'_>) -> bool {
    let mut operands = past_casts(user).into_iter().flat_map(Value::arguments);
    operands.any(|operand| !comes_from_a_shuffle(operand, DEPTH))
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
