//! Keeps LLVM's AMD back end from counting the leading zeros of a byte or a half in a whole word.
//!
//! It makes one `v_ffbh_u32` of `if x == 0 { !0 } else { x.leading_zeros() }`, and forgets that a narrow `x` gains zeros
//! when it is widened. So the count is widened first, as the back end would otherwise do itself:
//!
//! ```text
//! %n = call i8 @llvm.ctlz(i8 %x, ..)    →    %n = trunc (call i32 @llvm.ctlz(zext %x, false) - 24)
//! ```
//!
//! Trailing zeros are left alone, since widening adds none.

use crate::llvm::{Builder, Module, Opcode};

pub(crate) fn apply(module: &Module<'_>) {
    let instructions = module.instructions().into_iter();
    for count in instructions.filter(|each| each.calls_intrinsic(&["llvm.ctlz."])) {
        let Some(bits @ ..32) = count.element().bits() else {
            continue;
        };
        let builder = Builder::before(count);
        let zero_is_poison = builder.context.truth(false);
        let widened = builder.collect(count, |index| {
            let word = builder.resize(builder.element(count.operand(0), index), 32, false);
            let zeros = builder.intrinsic("llvm.ctlz", Some(word), &[word, zero_is_poison]);
            let gained = builder.constant(4, u64::from(32 - bits));
            builder.resize(builder.binary(Opcode::Sub, zeros, gained), bits, false)
        });
        count.replace_with(widened);
    }
}
