//! Decides what is to be narrowed, before anything changes.

use std::collections::HashMap;

use rockernel_code_object::{Interval, Operation};

use crate::analysis::expr::Expr;
use crate::analysis::ranges::Ranges;
use crate::analysis::ranges::facts::FactSet;
use crate::llvm::{Module, Opcode, Value};
use crate::optimize::fast_entry::buffers::Buffer;

/// Which extension of its low half an `i64` is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Sign {
    Unsigned,
    Signed,
}

/// How an instruction's low half follows from those of its operands.
#[derive(Clone, Copy)]
pub(super) struct Twin {
    /// What both operands are, where the operation needs the whole of them.
    pub operands: Sign,
    /// Whether it can be marked `nuw`.
    pub never_wraps: bool,
}

pub(super) struct Plan<'ctx> {
    /// The function's first instruction.
    pub start: Value<'ctx>,
    pub twins: HashMap<Value<'ctx>, Twin>,
    /// The comparisons of two `i64` that both are one kind of extension.
    pub comparisons: Vec<(Value<'ctx>, Sign)>,
    /// The casts of an `i64` to 32 bits or fewer.
    pub truncations: Vec<Value<'ctx>>,
    /// The conversions to a float of an `i64` that is one kind of extension.
    pub conversions: Vec<(Value<'ctx>, Sign)>,
    /// The signed divisions of 32 bits whose operands are never negative.
    pub unsigned_divisions: Vec<Value<'ctx>>,
    /// The other operands that become an extension, each as its user and its index.
    pub extensions: Vec<(Value<'ctx>, usize, Sign)>,
}

impl<'ctx> Plan<'ctx> {
    pub(super) fn of(
        module: &Module<'ctx>,
        ranges: &mut Ranges<'_, 'ctx>,
        buffers: &[Buffer],
    ) -> Self {
        let cfg = ranges.cfg;
        let mut plan = Self {
            start: cfg.blocks[0].terminator.block().first(),
            twins: HashMap::new(),
            comparisons: Vec::new(),
            truncations: Vec::new(),
            conversions: Vec::new(),
            unsigned_divisions: Vec::new(),
            extensions: Vec::new(),
        };
        // These are all other instructions, each of which needs the whole of its operands.
        let mut wide = Vec::new();
        for (block, node) in cfg.blocks.iter().enumerate() {
            let facts = ranges.facts_in(block);
            for instruction in node.terminator.block().instructions() {
                if !plan.add(ranges, instruction, facts) {
                    wide.push(instruction);
                }
            }
        }

        wide.reverse();
        while let Some(user) = wide.pop() {
            for (index, value) in user.operands().into_iter().enumerate() {
                if !plan.twins.contains_key(&value) {
                    continue;
                }
                let sign = sign_in_use(ranges, user, index)
                    .or_else(|| sign_as_index(module, user, buffers));
                match sign {
                    Some(sign) => plan.extensions.push((user, index, sign)),
                    None => {
                        plan.twins.remove(&value);
                        wide.push(value);
                    }
                }
            }
        }
        plan.extensions
            .retain(|&(user, index, _)| plan.twins.contains_key(&user.operand(index)));
        plan
    }

    /// Notes an instruction that needs only the low halves of its operands. Returns whether it is one.
    fn add(
        &mut self,
        ranges: &mut Ranges<'_, 'ctx>,
        instruction: Value<'ctx>,
        facts: FactSet,
    ) -> bool {
        match instruction.expr() {
            Expr::Compare(_, a, b) if a.bits() == Some(64) => {
                let bounds = [a, b].map(|operand| ranges.bounds(operand, facts));
                let sign = common_sign(&bounds);
                self.comparisons
                    .extend(sign.map(|sign| (instruction, sign)));
                sign.is_some()
            }
            Expr::Truncate(inner) if inner.bits() == Some(64) && instruction.bits() <= Some(32) => {
                self.truncations.push(instruction);
                true
            }
            Expr::Signed(Operation::Divide | Operation::Remainder, a, b)
                if a.bits() == Some(32) =>
            {
                let bounds = [a, b].map(|operand| ranges.bounds(operand, facts));
                if bounds.iter().all(|each| each.is_at_most(i32::MAX as u64)) {
                    self.unsigned_divisions.push(instruction);
                }
                true
            }
            _ if instruction.is_any_of(&[Opcode::UIToFP, Opcode::SIToFP])
                && instruction.operand(0).bits() == Some(64) =>
            {
                let takes_negatives = instruction.is(Opcode::SIToFP) || instruction.has_nneg();
                let sign = common_sign(&[ranges.bounds(instruction.operand(0), facts)]);
                let sign = sign.filter(|&sign| takes_negatives || sign == Sign::Unsigned);
                self.conversions
                    .extend(sign.map(|sign| (instruction, sign)));
                sign.is_some()
            }
            _ if instruction.bits() == Some(64) => {
                let twin = twin_of(ranges, instruction, facts);
                self.twins.extend(twin.map(|twin| (instruction, twin)));
                twin.is_some()
            }
            _ => false,
        }
    }
}

fn twin_of<'ctx>(
    ranges: &mut Ranges<'_, 'ctx>,
    instruction: Value<'ctx>,
    facts: FactSet,
) -> Option<Twin> {
    let plain = Twin {
        operands: Sign::Unsigned,
        never_wraps: false,
    };
    let (operation, a, b, is_signed) = match instruction.expr() {
        Expr::Phi | Expr::Select(..) => return Some(plain),
        Expr::Binary(operation, a, b) => (operation, a, b, false),
        Expr::Signed(operation, a, b) => (operation, a, b, true),
        Expr::SaturatingSubtract(a, b) => (Operation::Divide, a, b, false),
        _ => return None,
    };
    let [a, b] = [a, b].map(|operand| ranges.bounds(operand, facts));
    let sign = common_sign(&[a, b]);
    if matches!(operation, Operation::ShiftLeft | Operation::ShiftRight) && !b.is_at_most(31) {
        return None;
    }
    match operation {
        Operation::Add | Operation::Subtract | Operation::Multiply | Operation::ShiftLeft => {
            let is_small = operation.apply(64, a, b).is_at_most(u32::MAX.into());
            let never_wraps = sign == Some(Sign::Unsigned) && is_small;
            Some(Twin {
                never_wraps,
                ..plain
            })
        }
        Operation::And | Operation::Or | Operation::Xor => Some(plain),
        _ if sign == Some(Sign::Unsigned) => Some(plain),
        // Extending the sign keeps the unsigned order too.
        Operation::Min | Operation::Max => sign.map(|operands| Twin { operands, ..plain }),
        // In 32 bits the least number over -1 would overflow.
        _ if is_signed && b.is_at_most(i32::MAX as u64) => {
            sign.map(|operands| Twin { operands, ..plain })
        }
        _ => None,
    }
}

/// Whether an `i64` with these bounds is an extension of its low half.
pub(in crate::optimize::fast_entry) fn is_word(bounds: Interval) -> bool {
    common_sign(&[bounds]).is_some()
}

/// The extension that all of some values are.
fn common_sign(bounds: &[Interval]) -> Option<Sign> {
    let is_signed_word = |each: &Interval| {
        each.signed(64)
            .is_some_and(|ends| ends.iter().all(|&end| i32::try_from(end).is_ok()))
    };
    if bounds.iter().all(|each| each.is_at_most(u32::MAX.into())) {
        Some(Sign::Unsigned)
    } else {
        bounds.iter().all(is_signed_word).then_some(Sign::Signed)
    }
}

/// The extension that one operand of an instruction is, where the instruction uses it.
fn sign_in_use<'ctx>(
    ranges: &mut Ranges<'_, 'ctx>,
    user: Value<'ctx>,
    index: usize,
) -> Option<Sign> {
    let value = user.operand(index);
    // A phi must get one value from each block, however many edges come from there, so no edge's facts count.
    let place = user
        .as_phi()
        .map_or(user, |phi| phi.incoming()[index].1.terminator());
    let facts = ranges.facts_in(ranges.cfg.block_of(place)?);
    common_sign(&[ranges.bounds(value, facts)])
}

/// The extension that the index of an address is, if the address must lie in a buffer that is small enough.
fn sign_as_index<'ctx>(
    module: &Module<'ctx>,
    address: Value<'ctx>,
    buffers: &[Buffer],
) -> Option<Sign> {
    if !address.is(Opcode::GetElementPtr)
        || !address.is_in_bounds()
        || address.operands().len() != 2
    {
        return None;
    }
    let buffer = Buffer::starting_at(address.before_offsets(), buffers)?;
    let elements = buffer
        .bytes
        .checked_div(module.size_of(address.source_element_type()))?;
    match address.operand(0) == address.before_offsets() {
        true => (elements <= u32::MAX.into()).then_some(Sign::Unsigned),
        false => (elements <= i32::MAX as u64).then_some(Sign::Signed),
    }
}
