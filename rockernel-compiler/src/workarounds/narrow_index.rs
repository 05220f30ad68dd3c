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

use std::collections::HashSet;

use crate::llvm::{Builder, Module, Opcode, Value};

/// A 32-bit index keeps a smaller constant, which wraps only with elements of over 32 KiB. Most addresses have one.
const FAR: u64 = 1 << 16;

pub(crate) fn apply(module: &Module<'_>) {
    for extension in module
        .functions()
        .into_iter()
        .flat_map(extensions_in_addresses)
    {
        if extension.is(Opcode::SExt) {
            freeze(extension);
        } else if has_far_constant(extension.operand(0)) {
            let bits = extension.integer_bits().expect("a scalar");
            let builder = Builder::before(extension);
            extension.replace_with(widen(&builder, extension.operand(0), bits));
        }
    }
}

/// The extensions of scalars from which a function computes the index of a `getelementptr`.
fn extensions_in_addresses(function: Value<'_>) -> Vec<Value<'_>> {
    let mut pending = Vec::new();
    for address in function.instructions() {
        if address.is(Opcode::GetElementPtr) {
            pending.extend(&address.operands()[1..]);
        }
    }
    let mut seen = HashSet::new();
    let mut extensions = Vec::new();
    while let Some(term) = pending.pop() {
        if Value::integer_bits(term).is_none() || !seen.insert(term) {
            continue;
        }
        match term.opcode() {
            Some(Opcode::SExt | Opcode::ZExt) => extensions.push(term),
            Some(
                Opcode::Add
                | Opcode::Sub
                | Opcode::Mul
                | Opcode::Shl
                | Opcode::Or
                | Opcode::Xor
                | Opcode::Trunc,
            ) => {}
            _ => continue,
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
    exact_sum(index).is_some_and(|(_, constant)| index.integer_bits() < Some(32) || constant >= FAR)
}

/// The unsigned extension of `index` to `bits`, with its constant added last.
fn widen<'ctx>(builder: &Builder<'ctx>, index: Value<'ctx>, bits: u32) -> Value<'ctx> {
    let Some((variable, constant)) = exact_sum(index) else {
        return builder.resize(index, bits, false);
    };
    let constant = builder.resize(builder.constant(8, constant), bits, false);
    let sum = builder.binary(Opcode::Add, widen(builder, variable, bits), constant);
    sum.set_nuw();
    sum
}
