//! Divides in 32 bits where a wave's numbers of 64 turn out to fit.
//!
//! An AMD GPU has no instruction that divides, and takes five times as many for 64 bits as for 32. NVIDIA's back end
//! makes this test by itself.
//!
//! ```text
//! %q = udiv i64 %a, %b    =>    if no lane has (%a | %b) >> 32 { zext (udiv i32 %a, %b) } else { udiv i64 %a, %b }
//! ```
//!
//! A signed division takes the same way out, for numbers that are not negative. One by a constant is a multiplication
//! anyway, and is left alone.

use rockernel_code_object::Target;

use crate::llvm::{Attribute, Builder, Module, Opcode, Predicate, Value};

pub(crate) fn shorten(module: &Module<'_>, target: Target) {
    let mut functions = module.definitions();
    functions.retain(|function| !function.has_attribute(Attribute::MinSize));
    for division in functions.into_iter().flat_map(Value::instructions) {
        let short = match division.opcode() {
            Some(Opcode::UDiv | Opcode::SDiv) => Opcode::UDiv,
            Some(Opcode::URem | Opcode::SRem) => Opcode::URem,
            _ => continue,
        };
        if division.integer_bits() == Some(64) && !division.operand(1).is_constant() {
            add_short_way(division, short, target);
        }
    }
}

fn add_short_way(division: Value<'_>, opcode: Opcode, target: Target) {
    let rest = division.next().expect("a block ends with a terminator");
    let entry = division.split_block();
    let long_way = rest.split_block().block();

    let builder = Builder::before(entry);
    let [a, b] = [0, 1].map(|index| builder.freeze(division.operand(index)));
    let high = builder.binary(
        Opcode::LShr,
        builder.binary(Opcode::Or, a, b),
        a.with_value(32),
    );
    let high = builder.resize(high, 32, false);
    let is_wide = builder.compare(Predicate::Ne, high, high.with_value(0));
    let no_lanes = builder.constant(target.wave_size() / 8, 0);
    let wide_lanes = builder.intrinsic("llvm.amdgcn.ballot", Some(no_lanes), &[is_wide]);
    let short_way = long_way.function().new_block();
    builder.branch(
        builder.compare(Predicate::Ne, wide_lanes, no_lanes),
        long_way,
        short_way,
    );
    entry.erase();

    builder.move_to_end(short_way);
    let [a, b] = [a, b].map(|operand| builder.resize(operand, 32, false));
    let short = builder.resize(builder.binary(opcode, a, b), 64, false);
    builder.jump(rest.block());

    let users = division.users();
    let result = Builder::before(rest).phi(&[(division, long_way), (short, short_way)]);
    division.redirect(&users, result);
}
