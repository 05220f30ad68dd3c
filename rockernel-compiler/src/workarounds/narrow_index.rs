//! Keeps both back ends from computing one address from another as if a narrow index could not wrap.
//!
//! Straight-line strength reduction takes `sext(i + 100)` for `sext(i) + 100`, and so reaches outside a slice that was
//! checked. The pass that separates constant offsets can do the same. Neither looks through a `freeze`, which costs
//! nothing:
//!
//! ```text
//! %j = add i8 %i, 100                        %j = add i8 %i, 100
//! %k = sext i8 %j to i64                →    %k = freeze (sext i8 %j to i64)
//! %p = getelementptr i32, %table, %k         %p = getelementptr i32, %table, %k
//! ```
//!
//! The load and store vectorizer multiplies the distance of two indices by the element's size in the indices' own
//! width. Where that wraps, it takes two elements for one. So a constant is added after an unsigned extension:
//!
//! ```text
//! %j = add nuw i16 %i, 16384            →    %w = zext i16 %i to i64
//! %k = zext i16 %j to i64                    %k = add nuw i64 %w, 16384
//! ```
//!
//! A constant that may wrap, as in `i - 16384`, cannot move. There the unsigned extension is frozen too. Extensions
//! that reach no address are left alone.

use std::collections::HashSet;

use crate::llvm::{Builder, Module, Opcode, Value};

/// The least constant that matters in a 32-bit index. Most addresses have a smaller one, which wraps only with
/// elements of over 32 KiB.
const FAR: u64 = 1 << 16;

/// The operations through which the back ends follow an index.
const ARITHMETIC: &[Opcode] = &[
    Opcode::Add,
    Opcode::Sub,
    Opcode::Mul,
    Opcode::Shl,
    Opcode::Or,
    Opcode::Xor,
    Opcode::Trunc,
];

pub(crate) fn apply(module: &Module<'_>) {
    for function in module.definitions() {
        for extension in extensions_in_addresses(function) {
            let index = extension.operand(0);
            if extension.is(Opcode::SExt) || may_wrap_far(index) {
                freeze(extension);
            } else if has_far_constant(index) {
                let bits = extension.integer_bits().expect("a scalar");
                let builder = Builder::before(extension);
                extension.replace_with(widen(&builder, index, bits));
            }
        }
    }
}

/// The extensions of scalars from which a function computes the index of a `getelementptr`.
fn extensions_in_addresses(function: Value<'_>) -> Vec<Value<'_>> {
    let mut pending: Vec<Value<'_>> = Vec::new();
    for address in function.instructions() {
        if address.is(Opcode::GetElementPtr) {
            pending.extend(&address.operands()[1..]);
        }
    }
    let mut seen = HashSet::new();
    let mut extensions = Vec::new();
    while let Some(term) = pending.pop() {
        if term.integer_bits().is_none() || !seen.insert(term) {
            continue;
        }
        if term.is_any_of(&[Opcode::SExt, Opcode::ZExt]) {
            extensions.push(term);
        } else if !term.is_any_of(ARITHMETIC) {
            continue;
        }
        pending.extend(term.operands());
    }
    extensions
}

fn freeze<'ctx>(value: Value<'ctx>) {
    let users = value.users();
    let builder = Builder::after(value);
    value.redirect(&users, builder.freeze(value));
}

/// The variable and the constant of an addition that is known not to wrap as an unsigned one.
fn exact_sum(value: Value<'_>) -> Option<(Value<'_>, u64)> {
    if !value.is_sum() {
        return None;
    }
    let operands = value.operands();
    Some((operands[0], operands[1].integer()?))
}

fn has_far_constant(index: Value<'_>) -> bool {
    exact_sum(index).is_some_and(|(_, constant)| is_far(index, constant))
}

/// Whether an index may lie far from another by a constant that cannot move out of an unsigned extension.
fn may_wrap_far(index: Value<'_>) -> bool {
    // Scalar evolution takes an `xor` with the sign bit for an addition.
    if index.is_sum() || !index.is_any_of(&[Opcode::Add, Opcode::Sub, Opcode::Xor]) {
        return false;
    }
    let mut constants = index
        .operands()
        .into_iter()
        .filter_map(Value::signed_integer);
    constants.any(|constant| is_far(index, constant.unsigned_abs()))
}

/// Whether a distance between indices may wrap in their width, once it is counted in bytes.
fn is_far(index: Value<'_>, distance: u64) -> bool {
    index.integer_bits() < Some(32) || distance >= FAR
}

/// The unsigned extension of `index` to `bits`, with its constant added last.
fn widen<'ctx>(builder: &Builder<'ctx>, index: Value<'ctx>, bits: u32) -> Value<'ctx> {
    let Some((variable, constant)) = exact_sum(index) else {
        let extension = builder.resize(index, bits, false);
        return match may_wrap_far(index) {
            true => builder.freeze(extension),
            false => extension,
        };
    };
    let constant = builder.resize(builder.constant(8, constant), bits, false);
    let sum = builder.binary(Opcode::Add, widen(builder, variable, bits), constant);
    sum.set_nuw();
    sum
}
