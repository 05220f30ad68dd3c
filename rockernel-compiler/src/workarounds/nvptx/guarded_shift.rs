//! Keeps NVPTX from dropping the test in `if n < 64 { x << n } else { 0 }` where `n` has more than 32 bits.
//!
//! PTX's shifts give 0 for a large amount, so the back end leaves the test to them. But they take only 32 bits of
//! the amount, and 2³² shifts by nothing. A mask changes no valid amount, and parts it from the one that is tested:
//!
//! ```text
//! %fits = icmp ult i64 %n, 64                 %fits = icmp ult i64 %n, 64
//! %y = shl i64 %x, %n                    →    %y = shl i64 %x, (and i64 %n, 63)
//! %z = select %fits, i64 %y, i64 0            %z = select %fits, i64 %y, i64 0
//! ```
//!
//! An amount that is constant, narrow or never compared is left alone.

use crate::llvm::{Builder, Module, Opcode, Value};

pub(crate) fn apply(module: &Module<'_>) {
    for shift in module.instructions() {
        if !shift.is_any_of(&[Opcode::Shl, Opcode::LShr]) {
            continue;
        }
        let amount = shift.operand(1);
        let Some(bits) = shift.element().bits() else {
            continue;
        };
        if amount.is_constant() || !is_wide_and_tested(amount) {
            continue;
        }
        let builder = Builder::before(shift);
        let mask = builder.constant(4, (bits.next_power_of_two() - 1).into());
        let masks = builder.collect(amount, |_| builder.resize(mask, bits, false));
        shift.set_operand(1, builder.binary(Opcode::And, amount, masks));
    }
}

/// Whether an amount, or a number that it is cut from, has more than 32 bits and is compared.
fn is_wide_and_tested(amount: Value<'_>) -> bool {
    let is_tested = amount.users().iter().any(|user| user.is(Opcode::ICmp));
    if is_tested && amount.element().bits() > Some(32) {
        return true;
    }
    amount.is_any_of(&[Opcode::Trunc, Opcode::Freeze])
        && !amount.operand(0).is_constant()
        && is_wide_and_tested(amount.operand(0))
}
