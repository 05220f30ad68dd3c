//! Matrix multiply-accumulate: WMMA and MFMA.
//!
//! WMMA adds its products of half floats two at a time, as RDNA 3's dot products do. MFMA sums those of
//! inputs narrower than f32 in f64 and rounds once: AMD does not say how that hardware rounds them.

use super::wave::Wave;
use crate::alu::half_dot::{Factors, Sum, add_products};
use crate::alu::host_has_vectors;
use crate::alu::minifloat::{BF8, BRAIN, Bf16, F16, FP8, HALF};
use crate::op::{Element, Field, Layout, MatrixOp, MatrixOperand, Place};

/// An element's lane, and its index among the elements in that lane's registers.
type Spot = (usize, usize);

fn read(wave: &Wave, operand: &MatrixOperand, (lane, item): Spot) -> f64 {
    let width = operand.element.bits();
    let bits = match operand.place {
        Place::Scalar(scalar) => wave.scalars.read(scalar),
        Place::Vector(first) => {
            let rows = &wave.vectors[usize::from(first) + item * width / 32..];
            (u64::from(rows[0].0[lane]) | u64::from(rows[1].0[lane]) << 32) >> (item * width % 32)
        }
    };
    let word = bits as u32;
    let value = match operand.element {
        Element::F64 => f64::from_bits(bits),
        Element::F32 => f32::from_bits(word).into(),
        Element::Xf32 => f32::from_bits(word & !0x1fff).into(),
        Element::F16 => HALF.decode(word),
        Element::Bf16 => BRAIN.decode(word),
        Element::Fp8 => FP8.decode(word),
        Element::Bf8 => BF8.decode(word),
        Element::Int {
            bits,
            signed: false,
        } => Field { shift: 0, bits }.extract(word).into(),
        Element::Int { bits, signed: true } => Field { shift: 0, bits }
            .extract_signed(word)
            .cast_signed()
            .into(),
    };
    let value = if operand.absolute { value.abs() } else { value };
    if operand.negate[item % 2] {
        -value
    } else {
        value
    }
}

/// Reads an element of a matrix that stores only two of each four.
fn read_sparse(
    wave: &Wave,
    operand: &MatrixOperand,
    (lane, item): Spot,
    (register, shift): (u16, u8),
) -> f64 {
    let places = (wave.vectors[usize::from(register)].0[lane] >> shift) as usize;
    let mut pair = [0, 1].into_iter().map(|which| item / 4 * 2 + which);
    let stored = pair.find(|stored| places >> (2 * stored) & 3 == item % 4);
    stored.map_or(0.0, |stored| read(wave, operand, (lane, stored)))
}

fn write(wave: &mut Wave, op: &MatrixOp, (lane, item): Spot, value: f64) {
    let element = op.operands[2].element;
    let rows = &mut wave.vectors[usize::from(op.dest) + item * element.bits() / 32..];
    let (old, half) = (rows[0].0[lane], Field::half(item % 2 == 1));
    rows[0].0[lane] = match element {
        Element::F64 => {
            rows[1].0[lane] = (value.to_bits() >> 32) as u32;
            value.to_bits() as u32
        }
        Element::F16 => half.insert(old, F16::new(value).0.into()),
        Element::Bf16 => half.insert(old, Bf16::new(value).0.into()),
        Element::Int { .. } if op.saturate => (value as i32).cast_unsigned(),
        Element::Int { .. } => value as i64 as u32,
        _ => (value as f32).to_bits(),
    };
}

/// Where CDNA keeps the first element of a row of a block's result. The others follow in the
/// next lanes.
fn mfma_row(op: &MatrixOp, block: usize, row: usize) -> Spot {
    let size = op.size;
    if op.operands[2].element == Element::F64 {
        return (size * (block + op.blocks * (row % 4)), row / 4);
    }
    // A lane holds runs of four rows. Lanes cover a row, then further runs, then further blocks.
    let blocks_across = 64usize.div_ceil(size * size / 4);
    let runs_across = 64 / blocks_across / size;
    let runs_in_lane = size / 4 / runs_across;
    let lane = size * (row / 4 % runs_across + runs_across * (block % blocks_across));
    (
        lane,
        row % 4 + 4 * (row / 4 / runs_across + runs_in_lane * (block / blocks_across)),
    )
}

/// The lane that stands in for one of B's under a lane-group pattern.
fn rearranged(lane: usize, pattern: u8) -> usize {
    match pattern {
        0 => lane,
        1 => lane % 32,
        2 => lane % 32 + 32,
        3 => (lane + 16) % 64,
        group => lane % 16 + 16 * usize::from(group - 4),
    }
}

/// Adds a row of A times all of B to a row of a WMMA's sums. Both inputs are indexed by depth first.
#[inline(always)]
fn add_wmma_row(sums: &mut [f64], row: usize, [a, b]: [&[f64]; 2], factors: Factors, sum: Sum) {
    const SIZE: usize = 16;
    for (a, b) in a.chunks_exact(2 * SIZE).zip(b.chunks_exact(2 * SIZE)) {
        let left = [a[row], a[SIZE + row]];
        for (column, total) in sums[..SIZE].iter_mut().enumerate() {
            *total = add_products(left, [b[column], b[SIZE + column]], *total, factors, sum);
        }
    }
}

/// [`add_wmma_row`] for an `f32` accumulator, with the host's vector instructions.
///
/// # Safety
///
/// [`host_has_vectors`] must hold.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
unsafe fn add_wmma_row_quickly(sums: &mut [f64], row: usize, inputs: [&[f64]; 2], of: Factors) {
    match of {
        Factors::F16 => add_wmma_row(sums, row, inputs, Factors::F16, Sum::F32),
        Factors::Bf16 => add_wmma_row(sums, row, inputs, Factors::Bf16, Sum::F32),
    }
}

/// The formats of a WMMA of half floats, or `None` for any other instruction.
fn wmma_formats(op: &MatrixOp) -> Option<(Factors, Sum)> {
    let factors = match (op.layout, op.operands[0].element) {
        (Layout::Wmma { .. }, Element::F16) => Factors::F16,
        (Layout::Wmma { .. }, Element::Bf16) => Factors::Bf16,
        _ => return None,
    };
    let sum = match op.operands[2].element {
        Element::F16 => Sum::F16,
        Element::Bf16 => Sum::Bf16,
        _ => Sum::F32,
    };
    Some((factors, sum))
}

/// Adds a row of A times all of B to a row of sums, one product after the other.
fn add_row(op: &MatrixOp, sums: &mut [f64], row: usize, [a, b]: [&[f64]; 2]) {
    for (a, b) in a.chunks_exact(op.size).zip(b.chunks_exact(op.size)) {
        let x = a[row];
        for (sum, &y) in sums.iter_mut().zip(b) {
            *sum = match op.operands[0].element {
                Element::F64 => x.mul_add(y, *sum),
                Element::F32 => (x as f32).mul_add(y as f32, *sum as f32).into(),
                _ => x * y + *sum,
            };
        }
    }
}

/// Runs on all lanes, whatever EXEC says.
#[inline(never)]
pub(super) fn execute(wave: &mut Wave, op: &MatrixOp) {
    let MatrixOp {
        size,
        depth,
        operands: [a, b, c],
        ..
    } = *op;
    // WMMA has a copy of both inputs in each group of 16 lanes, which computes its own rows.
    let copies = match op.layout {
        Layout::Wmma { .. } => wave.scalars.width() / 16,
        Layout::Mfma { .. } => op.blocks,
    };
    // Both are indexed by copy, then by depth, then by row of A or column of B.
    let count = copies * depth * size;
    let (mut left, mut right) = (Vec::with_capacity(count), Vec::with_capacity(count));
    let per_lane = count / wave.scalars.width();
    for line in 0..copies * depth {
        let (copy, k) = (line / depth, line % depth);
        let (a_copy, pattern) = match op.layout {
            Layout::Wmma { .. } => (copy, 0),
            Layout::Mfma {
                group_log2,
                shared,
                pattern,
            } => {
                let within = (1 << group_log2) - 1;
                (
                    (copy & !within | usize::from(shared) & within) % copies,
                    pattern,
                )
            }
        };
        let [a_lane, b_lane] = [a_copy, copy].map(|copy| size * (copy + copies * (k / per_lane)));
        let item = k % per_lane;
        for index in 0..size {
            let spot = (a_lane + index, item);
            left.push(op.sparse.map_or_else(
                || read(wave, &a, spot),
                |places| read_sparse(wave, &a, spot, places),
            ));
            right.push(read(wave, &b, (rearranged(b_lane + index, pattern), item)));
        }
    }

    let mut rows = Vec::with_capacity(op.blocks * size);
    for line in 0..op.blocks * size {
        let (block, row) = (line / size, line % size);
        let (copy, (lane, item)) = match op.layout {
            Layout::Wmma { high } => {
                let (copy, item) = (row % copies, row / copies);
                let item = if c.element.bits() == 16 {
                    2 * item + usize::from(high)
                } else {
                    item
                };
                (copy, (16 * copy, item))
            }
            Layout::Mfma { .. } => (block, mfma_row(op, block, row)),
        };
        let mut sums = [0.0; 32];
        for (column, sum) in sums[..size].iter_mut().enumerate() {
            *sum = read(wave, &c, (lane + column, item));
        }
        let inputs = [&left, &right].map(|all| &all[copy * depth * size..][..depth * size]);
        match wmma_formats(op) {
            // SAFETY: the host has the vector instructions.
            Some((factors, Sum::F32)) if host_has_vectors() => unsafe {
                add_wmma_row_quickly(&mut sums, row, inputs, factors);
            },
            Some((factors, sum)) => add_wmma_row(&mut sums, row, inputs, factors, sum),
            None => add_row(op, &mut sums, row, inputs),
        }
        rows.push((lane, item, sums));
    }
    for (lane, item, sums) in &rows {
        for (column, &sum) in sums[..size].iter().enumerate() {
            write(wave, op, (lane + column, *item), sum);
        }
    }
}
