//! Casts a float to `u32` in place of `usize`, where that gives the same. On AMD that is one instruction for twelve.
//!
//! Both casts saturate, so they differ only from 2³² - 1 on. Neither is then below a length, nor the lesser of itself
//! and a length.
//!
//! ```text
//! %bin = fptoui.sat.i64(%x)                   %small = zext (fptoui.sat.i32(%x))
//! br (%bin < %len), %access, %panic     =>    br (%small < %len), %access, %panic       ; `access` uses %small too
//! ```

use rockernel_code_object::Operation;

use super::Candidate;
use crate::analysis::cfg::Cfg;
use crate::analysis::expr::{Expr, is_signed};
use crate::analysis::ranges::Ranges;
use crate::error::Result;
use crate::llvm::{Builder, Module, Value};

/// The greatest number at which the narrow cast has not saturated.
const MOST: u64 = u32::MAX as u64 - 1;

/// Narrows each candidate's casts.
pub(crate) fn narrow_casts(module: &Module<'_>, candidates: &mut [Candidate]) -> Result<()> {
    for candidate in candidates {
        let function = candidate.function(module)?;
        let mut casts = function.instructions();
        casts.retain(|cast| {
            cast.calls_intrinsic(&["llvm.fptoui.sat.i64.f32", "llvm.fptoui.sat.i64.f64"])
        });
        if casts.is_empty() {
            continue;
        }
        let cfg = Cfg::of(function);
        let mut ranges = candidate.ranges(&cfg);
        let users = Vec::from_iter(casts.iter().map(|&cast| {
            let all = cast.users().into_iter();
            Vec::from_iter(all.filter(|&user| cannot_tell(&mut ranges, user, cast)))
        }));
        for (cast, users) in casts.into_iter().zip(users) {
            let float = cast.operand(0);
            let word = module.context.integer_type(32);
            let name = cast
                .callee()
                .expect("it is a call")
                .name()
                .replace(".i64.", ".i32.");
            let narrow = module.function_or_declare(&name, word.function(&[float.ty()]));
            let builder = Builder::before(cast);
            cast.redirect(
                &users,
                builder.resize(builder.call(narrow, &[float]), 64, false),
            );
        }
    }
    Ok(())
}

/// Whether an instruction gives the same for a cast and for the narrow one.
fn cannot_tell<'ctx>(ranges: &mut Ranges<'_, 'ctx>, user: Value<'ctx>, cast: Value<'ctx>) -> bool {
    let Some(block) = ranges.cfg.block_of(user) else {
        return false;
    };
    let facts = ranges.facts_in(block);
    let small = match user.expr() {
        Expr::Compare(predicate, a, b) if !is_signed(predicate) => vec![a, b],
        Expr::Binary(Operation::Min, a, b) => vec![a, b],
        // The facts of a phi's block may be about another iteration's cast.
        Expr::Phi => Vec::new(),
        _ => vec![cast],
    };
    small
        .into_iter()
        .any(|value| ranges.bounds(value, facts).is_at_most(MOST))
}
