//! Computes each address in a buffer as its start and a 32-bit offset.
//!
//! AMD's loads and stores take just that: a base in scalar registers, a byte offset in one vector register
//! and a constant. NVIDIA scales a 32-bit index and adds it in one instruction.
//!
//! An access lies inside its buffer, and a fast entry's buffers are small. So the offset is right if it is
//! right modulo 2³², however the terms that add up to it wrap.

use std::collections::HashMap;

use rockernel_code_object::Operation;

use crate::analysis::expr::Expr;
use crate::error::Result;
use crate::llvm::{Builder, Module, Opcode, Value};
use crate::vendor::Vendor;

/// The largest constant that is kept apart from the rest of an offset.
const NEAR: i32 = 1 << 16;

/// The most units in a buffer whose offsets fit, with the difference of two constants added.
pub(super) const MOST_UNITS: u64 = (1 << 32) - 4 * NEAR as u64;

/// A buffer of the launch.
#[derive(Clone, Copy, Debug, Hash, serde::Deserialize, serde::Serialize)]
pub(super) struct Buffer {
    /// The place of its address in the argument block.
    pub offset: u64,
    /// The most that the fast entry's conditions let it take.
    pub bytes: u64,
    /// For a slice, the place of its length in the argument block, and the bytes of an element.
    pub slice: Option<(u64, u64)>,
}

/// A product of one or two integers, and its coefficient.
type Term<'ctx> = (Value<'ctx>, Option<Value<'ctx>>, u32);

/// A sum modulo 2³².
#[derive(Default)]
struct Sum<'ctx> {
    terms: Vec<Term<'ctx>>,
    constant: u32,
}

impl<'ctx> Sum<'ctx> {
    fn of(value: Value<'ctx>, depth: u32) -> Self {
        let mut sum = Self::default();
        sum.add(value, 1, depth);
        sum
    }

    /// Takes 64-bit arithmetic apart, but 32-bit arithmetic only to find its constant.
    fn add(&mut self, value: Value<'ctx>, times: u32, depth: u32) {
        use Operation::*;
        let (is_long, deeper) = (value.bits() == Some(64), depth.wrapping_sub(1));
        match value.expr() {
            Expr::Constant(number) => self.add_constant(number as u32, times),
            _ if depth == 0 => self.terms.push((value, None, times)),
            Expr::Extend(inner) | Expr::SignExtend(inner) if inner.bits() >= Some(32) => {
                self.add(inner, times, deeper);
            }
            Expr::Binary(Add, a, b) if is_long || b.is_integer() => {
                self.add(a, times, deeper);
                self.add(b, times, deeper);
            }
            Expr::Binary(ShiftLeft, a, b) if is_long && b.integer().is_some_and(|b| b < 32) => {
                self.add(a, times << b.integer().unwrap_or(0), deeper);
            }
            Expr::Binary(Multiply, a, b) if is_long => {
                let (a, b) = (Self::of(a, deeper), Self::of(b, deeper));
                if a.terms.len() > 1 || b.terms.len() > 1 || a.has_product() || b.has_product() {
                    return self.terms.push((value, None, times));
                }
                // So rows that differ by a constant share their product.
                let (x, y) = (a.terms.first(), b.terms.first());
                let both = x
                    .zip(y)
                    .map(|(x, y)| (x.0, Some(y.0), x.2.wrapping_mul(y.2)));
                let left = x.map(|x| (x.0, None, x.2.wrapping_mul(b.constant)));
                let right = y.map(|y| (y.0, None, y.2.wrapping_mul(a.constant)));
                let all = [both, left, right].into_iter().flatten();
                let all = all.map(|(x, y, by)| (x, y, by.wrapping_mul(times)));
                self.terms.extend(all.filter(|term| term.2 != 0));
                self.add_constant(a.constant.wrapping_mul(b.constant), times);
            }
            _ => self.terms.push((value, None, times)),
        }
    }

    fn add_constant(&mut self, number: u32, times: u32) {
        self.constant = self.constant.wrapping_add(number.wrapping_mul(times));
    }

    fn has_product(&self) -> bool {
        self.terms.iter().any(|term| term.1.is_some())
    }
}

/// What the accesses share that differ only by a small constant.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Place<'ctx> {
    start: Value<'ctx>,
    /// The bytes that the offset counts in.
    step: u64,
    terms: Vec<Term<'ctx>>,
    far: u32,
}

pub(super) fn shorten<'ctx>(
    module: &Module<'ctx>,
    kernel: Value<'ctx>,
    buffers: &[Buffer],
) -> Result<()> {
    let (mut accesses, mut greatest) = (Vec::new(), HashMap::new());
    for access in kernel.instructions() {
        let operand = match access.opcode() {
            Some(Opcode::Load | Opcode::AtomicRMW | Opcode::AtomicCmpXchg) => 0,
            Some(Opcode::Store) => 1,
            _ => continue,
        };
        if let Some((place, near, rest)) = place(module, access.operands()[operand], buffers) {
            let most = greatest.entry(place.clone()).or_insert(near);
            *most = near.max(*most);
            accesses.push((access, operand, place, near, rest));
        }
    }
    for (access, operand, place, near, rest) in accesses {
        // Without its constant an offset may be negative. With the greatest one it is not.
        let most = greatest[&place];
        let beyond = rest.wrapping_add_signed(i64::from(near - most) * place.step as i64);
        rewrite(access, operand, &place, most, beyond);
    }
    module.run_on(
        kernel,
        "adce,early-cse,reassociate,early-cse,loop-mssa(licm),instsimplify",
    )
}

/// Where a pointer points, if that is in a buffer at an offset that varies, with its constant in units
/// and the bytes left over.
fn place<'ctx>(
    module: &Module<'ctx>,
    mut pointer: Value<'ctx>,
    buffers: &[Buffer],
) -> Option<(Place<'ctx>, i32, u64)> {
    let mut steps = Vec::new();
    let buffer = loop {
        match (pointer.opcode()?, &pointer.operands()[..]) {
            (Opcode::AddrSpaceCast, &[inner]) => pointer = inner,
            (Opcode::GetElementPtr, &[inner, index]) if index.bits() == Some(64) => {
                let scale = module.size_of(pointer.source_element_type());
                steps.push((index, scale));
                pointer = inner;
            }
            (Opcode::Load, &[from]) => {
                let (block, offset) = from.split_offset();
                let is_argument = Some(block) == pointer.function()?.first_parameter();
                break buffers
                    .iter()
                    .find(|buffer| is_argument && buffer.offset == offset)?;
            }
            _ => return None,
        }
    };

    let (fixed, steps): (Vec<_>, Vec<_>) = steps.into_iter().partition(|step| step.0.is_integer());
    let bytes = |(index, scale): (Value<'_>, u64)| index.integer().unwrap_or(0).wrapping_mul(scale);
    let fixed = fixed.into_iter().map(bytes).fold(0, u64::wrapping_add);
    let size = match module.vendor {
        Vendor::Amd => 1,
        Vendor::Nvidia => {
            1 << steps
                .iter()
                .fold(16, |all, step| all | step.1)
                .trailing_zeros()
        }
    };
    let mut sum = Sum::default();
    sum.add_constant((fixed / size) as u32, 1);
    for &(index, scale) in steps.iter().rev() {
        sum.add(index, (scale / size) as u32, 8);
    }
    let near = Some(sum.constant as i32).filter(|near| (-NEAR..=NEAR).contains(near));
    let place = Place {
        start: pointer,
        step: size,
        far: near.map_or(sum.constant, |_| 0),
        terms: sum.terms,
    };
    (!place.terms.is_empty() && buffer.bytes / size <= MOST_UNITS).then_some((
        place,
        near.unwrap_or(0),
        fixed % size,
    ))
}

/// Points an access at the place, plus `within` units in the offset and `beyond` bytes after it.
fn rewrite<'ctx>(
    access: Value<'ctx>,
    operand: usize,
    place: &Place<'ctx>,
    within: i32,
    beyond: u64,
) {
    let builder = Builder::before(access);
    let mut offset = builder.constant(4, place.far.wrapping_add_signed(within).into());
    for &(x, y, times) in &place.terms {
        let mut product = builder.resize(x, 32, false);
        if let Some(y) = y {
            product = builder.mul(product, builder.resize(y, 32, false));
        }
        offset = builder.add(
            builder.mul(product, builder.constant(4, times.into())),
            offset,
        );
    }
    let mut pointer = builder.cast(
        Opcode::AddrSpaceCast,
        place.start,
        access.operand(operand).ty(),
    );
    let offset = builder.resize(offset, 64, false);
    for (index, bytes) in [(offset, place.step), (builder.constant(8, beyond), 1)] {
        pointer = builder.index(
            builder.context.integer_type(8).array(bytes),
            pointer,
            &[index],
        );
    }
    access.set_operand(operand, pointer);
}
