//! Keeps LLVM's optimiser from moving or dropping conversions of floats. It has three faults with them:
//!
//! - It takes `if x < 0.0 { 0.0 } else { x as f64 }` for a maximum, and writes that again as
//!   `(if x > 0.0 { x } else { 0.0 }) as f64`, which gives the other zero. It does so only where an arm is a conversion.
//! - It takes an integer with few significant bits to be exact as an `f16`, even past that type's range. So `5 << 16`
//!   comes back from `f16` as itself, and not as infinity.
//! - Where it makes a vector of several `x as i8 as u64 as f32`, it extends the sign to 32 bits only.
//!
//! So while the optimiser runs, the result of each conversion is behind a cover, an operation that changes no value.
//! So is the operand of a conversion to `f16`:
//!
//! ```text
//! %y = fpext float %x to double              %y = call double @llvm.arithmetic.fence(fpext %x)
//! %r = select %less, double 0.0, %y     →    %r = select %less, double 0.0, %y
//! %h = fptrunc float %z to half              %h = fence(fptrunc float fence(%z) to half)
//! ```
//!
//! Once functions are inlined, arithmetic gets its operands without their covers, so that it can be narrowed.
//! An unsigned integer that is converted is covered last, just before the passes that make vectors.

use crate::llvm::{Builder, Element, Module, Opcode, Value};

/// `llvm.canonicalize` would not do: LLVM 23 drops it from a value that is no NaN.
const COVER: &str = "llvm.arithmetic.fence";

const ARITHMETIC: [Opcode; 4] = [Opcode::FAdd, Opcode::FSub, Opcode::FMul, Opcode::FDiv];

/// Runs before any optimisation.
pub(crate) fn cover(module: &Module<'_>) {
    for conversion in module.instructions() {
        if !conversion.is_any_of(&[Opcode::FPExt, Opcode::FPTrunc]) {
            continue;
        }
        if narrows_to_half(conversion) {
            let wide = conversion.operand(0);
            let covered = Builder::before(conversion).intrinsic(COVER, Some(wide), &[wide]);
            conversion.set_operand(0, covered);
        }
        let users = conversion.users();
        let covered = Builder::after(conversion).intrinsic(COVER, Some(conversion), &[conversion]);
        conversion.redirect(&users, covered);
    }
}

/// Runs before the arch's optimisation. The cover takes only floats, so the integer passes through it as one.
pub(crate) fn cover_unsigned(module: &Module<'_>) {
    for conversion in module.instructions() {
        if !conversion.is(Opcode::UIToFP) || conversion.has_nneg() {
            continue;
        }
        let integer = conversion.operand(0);
        // Nothing is narrowed below a byte.
        let Some(bits @ 9..=64) = integer.integer_bits() else {
            continue;
        };
        let builder = Builder::before(conversion);
        let (width, float_type) = match bits {
            ..=32 => (32, module.context.f32_type()),
            _ => (64, module.context.f64_type()),
        };
        let whole = builder.resize(integer, width, false);
        let float = builder.cast(Opcode::BitCast, whole, float_type);
        let covered = builder.intrinsic(COVER, Some(float), &[float]);
        let restored = builder.resize(builder.with_bits(whole, covered), bits, false);
        conversion.set_operand(0, restored);
    }
}

/// Runs after inlining.
pub(crate) fn uncover_for_arithmetic(module: &Module<'_>) {
    for cover in covers(module) {
        let value = cover.operand(0);
        let mut users = cover.users();
        users.retain(|user| may_see(*user, value));
        cover.redirect(&users, value);
        if cover.users().is_empty() {
            cover.erase();
        }
    }
}

/// Runs after all optimisation.
pub(crate) fn uncover(module: &Module<'_>) {
    for cover in covers(module) {
        let value = cover.operand(0);
        // An integer that has passed through the cover needs its casts no more.
        for user in cover.users() {
            let is_round_trip = value.is(Opcode::BitCast) && user.is(Opcode::BitCast);
            if is_round_trip && value.operand(0).ty() == user.ty() {
                user.replace_with(value.operand(0));
            }
        }
        cover.replace_with(value);
    }
}

/// Every call of the cover, for any type.
fn covers<'ctx>(module: &Module<'ctx>) -> Vec<Value<'ctx>> {
    let mut functions = module.functions();
    functions.retain(|function| function.name().starts_with(COVER));
    functions.into_iter().flat_map(Value::calls).collect()
}

/// Whether no fault can follow if `user` gets `value` without its cover.
fn may_see(user: Value<'_>, value: Value<'_>) -> bool {
    if narrows_to_half(user) {
        is_free_of_large_integers(value)
    } else {
        value.is_constant() || computes(user)
    }
}

fn narrows_to_half(instruction: Value<'_>) -> bool {
    instruction.is(Opcode::FPTrunc) && instruction.element() == Element::Half
}

/// Whether the optimiser can find no integer past the range of `f16` in the value, nor in the operands of its arithmetic.
fn is_free_of_large_integers(value: Value<'_>) -> bool {
    let is_computed = value.is_any_of(&ARITHMETIC) || value.calls_intrinsic(&["llvm.sqrt."]);
    if is_computed {
        value.operands().into_iter().all(is_from_16_bits)
    } else {
        is_from_16_bits(value)
    }
}

/// Whether it is a constant, or converted from at most 16 bits. No such integer is taken for exact and yet overflows.
fn is_from_16_bits(value: Value<'_>) -> bool {
    if value.calls_intrinsic(&[COVER]) {
        return is_from_16_bits(value.operand(0));
    }
    let is_converted = value.is_any_of(&[Opcode::FPExt, Opcode::SIToFP, Opcode::UIToFP]);
    value.is_constant() || is_converted && value.operand(0).element().bits() <= Some(16)
}

/// Whether it makes a new value, so that its operand cannot become a select's arm through it.
fn computes(user: Value<'_>) -> bool {
    let other_uses = [
        Opcode::FCmp,
        Opcode::FPToSI,
        Opcode::FPToUI,
        Opcode::FPExt,
        Opcode::FPTrunc,
    ];
    user.is_any_of(&ARITHMETIC)
        || user.is_any_of(&other_uses)
        || user.callee().is_some_and(Value::is_intrinsic) && !user.calls_intrinsic(&[COVER])
}
