//! Does in 32 bits the `usize` and `isize` arithmetic that fits. A GPU takes two to four instructions for 64.
//!
//! ```text
//! %row = mul i64 %y, %width                   %row = mul i32 %y.low, %width.low
//! %i = add i64 %row, %x                 =>    %i = add i32 %row, %x.low
//! %in_bounds = icmp ult i64 %i, %len          %in_bounds = icmp ult i32 %i, %len.low
//! ```
//!
//! The low half of a sum or a product follows from its operands' low halves, however large those are. So an instruction
//! gets a *twin* of 32 bits if each of its users needs no more, or uses it where it is the extension of that half. What
//! fits is judged by the conditions that the candidate has already, and none is added.
//!
//! A signed division of 32 bits becomes an unsigned one, which is a third shorter, if neither operand is negative.

mod plan;

use std::collections::HashMap;

use rockernel_code_object::Operation;

pub(super) use self::plan::is_word;
use self::plan::{Plan, Sign, Twin};
use super::Candidate;
use crate::analysis::cfg::Cfg;
use crate::analysis::expr::Expr;
use crate::error::Result;
use crate::llvm::{Builder, Module, Opcode, Value};

/// LLVM's passes that take out the removed checks.
pub(super) const PREPARE: &str = "simplifycfg,adce,loop-simplify";

const CLEAN_UP: &str = "adce,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm)";

/// Narrows each candidate's arithmetic.
pub(crate) fn narrow_indices(module: &Module<'_>, candidates: &mut [Candidate]) -> Result<()> {
    for candidate in candidates {
        let function = candidate.function(module)?;
        module.run_on(function, PREPARE)?;
        let cfg = Cfg::of(function);
        let buffers = candidate.buffers.clone();
        let plan = Plan::of(module, &mut candidate.ranges(&cfg), &buffers);
        Halves::of(&plan).rewrite();
        module.run_on(function, CLEAN_UP)?;
    }
    Ok(())
}

/// The low halves that have been written.
struct Halves<'a, 'ctx> {
    plan: &'a Plan<'ctx>,
    written: HashMap<Value<'ctx>, Value<'ctx>>,
}

impl<'a, 'ctx> Halves<'a, 'ctx> {
    fn of(plan: &'a Plan<'ctx>) -> Self {
        let written = HashMap::new();
        Self { plan, written }
    }

    /// Writes all that is new before it changes an operand, since a twin is made from the operands as they were.
    fn rewrite(mut self) {
        let plan = self.plan;
        let mut results = Vec::new();
        for &(user, sign) in &plan.comparisons {
            let predicate = user.predicate().expect("it is a comparison");
            let predicate = match sign {
                Sign::Unsigned => predicate.unsigned(),
                Sign::Signed => predicate,
            };
            let [a, b] = [0, 1].map(|index| self.low(user.operand(index)));
            results.push((user, Builder::before(user).compare(predicate, a, b)));
        }
        for &user in &plan.truncations {
            let low = self.low(user.operand(0));
            results.push((
                user,
                Builder::before(user).cast(Opcode::Trunc, low, user.ty()),
            ));
        }
        for &(user, sign) in &plan.conversions {
            let opcode = match sign {
                Sign::Unsigned => Opcode::UIToFP,
                Sign::Signed => Opcode::SIToFP,
            };
            let low = self.low(user.operand(0));
            results.push((user, Builder::before(user).cast(opcode, low, user.ty())));
        }
        for &division in &plan.unsigned_divisions {
            let Expr::Signed(operation, a, b) = division.expr() else {
                unreachable!("it is a signed division");
            };
            results.push((
                division,
                Builder::before(division).binary(opcode_of(operation), a, b),
            ));
        }
        let mut operands = Vec::new();
        let mut extensions = HashMap::new();
        for &(user, index, sign) in &plan.extensions {
            let value = user.operand(index);
            let low = self.low(value);
            // The extension of a half is there wherever the half is. A constant's is a constant.
            let place = if low.is_instruction() { low } else { value };
            let extend = || Builder::after(place).resize(low, 64, sign == Sign::Signed);
            operands.push((
                user,
                index,
                *extensions.entry((value, sign)).or_insert_with(extend),
            ));
        }

        for (user, index, operand) in operands {
            user.set_operand(index, operand);
        }
        for (user, result) in results {
            user.replace_uses_with(result);
        }
    }

    /// The low half of an `i64`.
    fn low(&mut self, value: Value<'ctx>) -> Value<'ctx> {
        if let Some(&low) = self.written.get(&value) {
            return low;
        }
        let low = match (self.plan.twins.get(&value), value.expr()) {
            (_, Expr::Constant(number)) => value.context().integer_type(32).constant(number),
            _ if !value.is_instruction() => {
                Builder::before(self.plan.start).resize(value, 32, false)
            }
            (Some(_), Expr::Phi) => return self.write_phi(value),
            (Some(&twin), _) => self.write_twin(value, twin),
            (None, Expr::Extend(inner)) => Builder::before(value).resize(inner, 32, false),
            (None, Expr::SignExtend(inner)) => Builder::before(value).resize(inner, 32, true),
            (None, _) => Builder::after(value).resize(value, 32, false),
        };
        // A cycle through a phi may have written it meanwhile.
        *self.written.entry(value).or_insert(low)
    }

    fn write_phi(&mut self, wide: Value<'ctx>) -> Value<'ctx> {
        let builder = Builder::before(wide);
        let phi = builder.empty_phi(builder.context.integer_type(32));
        self.written.insert(wide, phi.value());
        for (value, from) in wide.as_phi().expect("it is a phi").incoming() {
            phi.add_incoming(self.low(value), from);
        }
        phi.value()
    }

    fn write_twin(&mut self, wide: Value<'ctx>, twin: Twin) -> Value<'ctx> {
        let (Expr::Binary(_, a, b)
        | Expr::Signed(_, a, b)
        | Expr::SaturatingSubtract(a, b)
        | Expr::Select(_, a, b)) = wide.expr()
        else {
            unreachable!("nothing else has a twin");
        };
        let [a, b] = [a, b].map(|operand| self.low(operand));
        let builder = Builder::before(wide);
        let intrinsic = |name| builder.intrinsic(name, Some(a), &[a, b]);
        let low = match (wide.expr(), twin.operands) {
            (Expr::Select(condition, ..), _) => builder.select(condition, a, b),
            (Expr::SaturatingSubtract(..), _) => intrinsic("llvm.usub.sat"),
            (Expr::Signed(Operation::Min, ..), Sign::Signed) => intrinsic("llvm.smin"),
            (Expr::Signed(Operation::Max, ..), Sign::Signed) => intrinsic("llvm.smax"),
            (Expr::Signed(..), Sign::Signed) => {
                builder.binary(wide.opcode().expect("an instruction"), a, b)
            }
            (Expr::Binary(operation, ..) | Expr::Signed(operation, ..), _) => match operation {
                Operation::Min => intrinsic("llvm.umin"),
                Operation::Max => intrinsic("llvm.umax"),
                _ => builder.binary(opcode_of(operation), a, b),
            },
            _ => unreachable!("nothing else has a twin"),
        };
        if twin.never_wraps {
            low.set_nuw();
        }
        low
    }
}

fn opcode_of(operation: Operation) -> Opcode {
    match operation {
        Operation::Add => Opcode::Add,
        Operation::Subtract => Opcode::Sub,
        Operation::Multiply => Opcode::Mul,
        Operation::Divide => Opcode::UDiv,
        Operation::Remainder => Opcode::URem,
        Operation::ShiftLeft => Opcode::Shl,
        Operation::ShiftRight => Opcode::LShr,
        Operation::And => Opcode::And,
        Operation::Or => Opcode::Or,
        Operation::Xor => Opcode::Xor,
        _ => unreachable!("no instruction does that"),
    }
}
