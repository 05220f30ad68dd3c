//! Keeps LLVM's optimiser from moving or dropping conversions of floats. It has three faults with them:
//!
//! - It takes `if x < 0.0 { 0.0 } else { x as f64 }` for a maximum, and writes that again as
//!   `(if x > 0.0 { x } else { 0.0 }) as f64`, which gives the other zero. It does so where an arm converts the very
//!   value that is compared. It also makes such arms itself, by moving a conversion into a choice or past a rounding.
//! - It takes an integer with few significant bits to be exact as an `f16`, even past that type's range. So `5 << 16`
//!   comes back from `f16` as itself, and not as infinity.
//! - Where it makes a vector of several `x as i8 as u64 as f32`, it extends the sign to 32 bits only.
//!
//! So while the optimiser runs, the operand and the result of each conversion are behind a cover, an operation that
//! changes no value:
//!
//! ```text
//! %y = fpext float %x to double    →    %y = call double @llvm.arithmetic.fence(fpext fence(%x))
//! ```
//!
//! Once functions are inlined, arithmetic gets its operands without their covers, so that it can be narrowed.
//! Conversions can then move again. So each comparison that may be with zero gets a cover of its own, which no arm has:
//!
//! ```text
//! %less = fcmp olt float %x, 0.0    →    %less = fcmp olt float fence(%x), 0.0
//! ```
//!
//! An unsigned integer that is converted is covered last, just before the passes that make vectors.

use crate::error::Result;
use crate::llvm::{Builder, Element, FloatPredicate, Module, Opcode, Value};

/// `llvm.canonicalize` would not do: LLVM 23 drops it from a value that is no NaN.
const COVER: &str = "llvm.arithmetic.fence";

const ARITHMETIC: [Opcode; 4] = [Opcode::FAdd, Opcode::FSub, Opcode::FMul, Opcode::FDiv];

const CONVERSIONS: [Opcode; 2] = [Opcode::FPExt, Opcode::FPTrunc];

/// Runs before any optimisation.
pub(crate) fn cover(module: &Module<'_>) {
    for conversion in module.instructions() {
        if !conversion.is_any_of(&CONVERSIONS) {
            continue;
        }
        let source = conversion.operand(0);
        let covered = with_cover(&Builder::before(conversion), source);
        conversion.set_operand(0, covered);

        let users = conversion.users();
        let covered = with_cover(&Builder::after(conversion), conversion);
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
        let covered = with_cover(&builder, float);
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

/// Runs as soon as arithmetic has lost its covers.
pub(crate) fn cover_comparisons(module: &Module<'_>) {
    for comparison in module.instructions() {
        if !may_order_with_zero(comparison) {
            continue;
        }
        // A comparison of two constants must still fold.
        let operands = comparison.operands();
        if let Some(index) = operands.iter().position(|each| !is_from_constant(*each)) {
            let covered = cover_narrowest(&Builder::before(comparison), operands[index]);
            comparison.set_operand(index, covered);
        }
    }
}

/// Runs after all optimisation.
///
/// What is computed from a covered constant is folded. Otherwise the back end would fold it, and get a constant that
/// no workaround has seen.
pub(crate) fn uncover(module: &Module<'_>) -> Result<()> {
    let mut with_constants = Vec::new();
    for cover in covers(module) {
        let value = cover.operand(0);
        if value.is_constant() {
            with_constants.extend(cover.function());
        }
        // An integer that has passed through the cover needs its casts no more.
        for user in cover.users() {
            let is_round_trip = value.is(Opcode::BitCast) && user.is(Opcode::BitCast);
            if is_round_trip && value.operand(0).ty() == user.ty() {
                user.replace_with(value.operand(0));
            }
        }
        cover.replace_with(value);
    }
    for function in module.definitions() {
        if with_constants.contains(&function) {
            module.run_on(function, "sccp,instsimplify")?;
        }
    }
    Ok(())
}

/// The same float, behind a cover.
pub(super) fn with_cover<'ctx>(builder: &Builder<'ctx>, float: Value<'ctx>) -> Value<'ctx> {
    builder.intrinsic(COVER, Some(float), &[float])
}

pub(super) fn is_cover(value: Value<'_>) -> bool {
    value.calls_intrinsic(&[COVER])
}

/// Every call of the cover, for any type.
fn covers<'ctx>(module: &Module<'ctx>) -> Vec<Value<'ctx>> {
    let mut functions = module.functions();
    functions.retain(|function| function.name().starts_with(COVER));
    functions.into_iter().flat_map(Value::calls).collect()
}

/// Whether it asks which of two floats is less, and one may be zero. Unrolling can make a constant of a variable.
fn may_order_with_zero(instruction: Value<'_>) -> bool {
    use FloatPredicate::{Oge, Ogt, Ole, Olt, Uge, Ugt, Ule, Ult};
    let is_other_bound = |each: &Value<'_>| each.float().is_some_and(|bound| bound != 0.0);
    instruction.is(Opcode::FCmp)
        && matches!(
            instruction.float_predicate(),
            Some(Ogt | Oge | Olt | Ole | Ugt | Uge | Ult | Ule)
        )
        && !instruction.operands().iter().any(is_other_bound)
}

/// The same value, with a cover under its widenings. So a comparison of widened floats can still be narrowed.
pub(super) fn cover_narrowest<'ctx>(builder: &Builder<'ctx>, value: Value<'ctx>) -> Value<'ctx> {
    if value.is(Opcode::FPExt) {
        let covered = cover_narrowest(builder, value.operand(0));
        builder.cast(Opcode::FPExt, covered, value.ty())
    } else {
        with_cover(builder, value)
    }
}

/// Whether it is a constant, perhaps converted and covered.
pub(super) fn is_from_constant(value: Value<'_>) -> bool {
    let is_wrapped = value.is_any_of(&CONVERSIONS) || is_cover(value);
    value.is_constant() || is_wrapped && is_from_constant(value.operand(0))
}

/// Whether no fault can follow if `user` gets `value` without its cover.
fn may_see(user: Value<'_>, value: Value<'_>) -> bool {
    if is_from_constant(value) {
        true
    } else if narrows_to_half(user) {
        is_free_of_large_integers(value)
    } else {
        computes(user)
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
    if is_cover(value) {
        return is_from_16_bits(value.operand(0));
    }
    let is_converted = value.is_any_of(&[Opcode::FPExt, Opcode::SIToFP, Opcode::UIToFP]);
    is_from_constant(value) || is_converted && value.operand(0).element().bits() <= Some(16)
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
        || user.callee().is_some_and(Value::is_intrinsic) && !is_cover(user)
}
