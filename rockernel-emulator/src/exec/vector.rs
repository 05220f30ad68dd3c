//! Vector arithmetic: gathers the operands, runs the operation, and writes the active lanes.

use super::wave::{Wave, blend};
use crate::alu::float::Float;
use crate::alu::minifloat::F16;
use crate::alu::{Inputs, Outputs, Row, Type, lanes};
use crate::op::{EXEC, Field, M0, Permutation, Place, SPARE_VECTORS, Select, Source, VectorOp};

/// The bit of the MODE register that makes the clamp modifier turn NaN into 0.
const DX10_CLAMP: u32 = 1 << 8;
/// The bit of the MODE register that asks for IEEE 754's treatment of NaN.
const IEEE: u32 = 1 << 9;
/// The low byte of the MODE register when it keeps subnormals and rounds to nearest.
const USUAL_MODE: u8 = 0xf0;
/// The bits of the MODE register that allow subnormal inputs, and outputs.
const SUBNORMAL_INPUTS: u8 = 0x50;
const SUBNORMAL_OUTPUTS: u8 = 0xa0;

/// Room for operands and results.
pub(super) struct Workspace {
    operands: [[Row; 2]; 3],
    results: [Outputs; 2],
}

impl Default for Workspace {
    fn default() -> Self {
        let results = [(); 2].map(|()| Outputs {
            low: Row::ZERO,
            high: Row::ZERO,
            flags: 0,
        });
        Self {
            operands: [[Row::ZERO; 2]; 3],
            results,
        }
    }
}

impl Workspace {
    /// Executes one operation. Most need no more than their operands.
    #[inline(always)]
    pub fn execute_one(&mut self, wave: &mut Wave, op: &VectorOp) {
        let (scalars, outputs) = (&wave.scalars, &mut self.results[0]);
        if !op.simple || op.modes & (scalars.mode as u8 ^ USUAL_MODE) != 0 {
            return self.execute(wave, std::slice::from_ref(op));
        }
        let ([a, b, c], [x, y, z]) = (&op.sources, &mut self.operands);
        let inputs = Inputs {
            rows: [fetch(wave, a, x), fetch(wave, b, y), fetch(wave, c, z)],
            mask: scalars.read(op.mask),
            active: scalars.exec(),
            variant: op.variant.into(),
            saturate: false,
        };
        // SAFETY: the decoder took the kernel from `Operation::kernel`.
        unsafe { (op.kernel)(&inputs, outputs) };
        let written = inputs.active;
        commit(wave, op, outputs, written);
    }

    /// Executes one operation with any modifiers, or two at once.
    #[inline(never)]
    pub fn execute(&mut self, wave: &mut Wave, ops: &[VectorOp]) {
        let mut written = [0; 2];
        for ((op, outputs), written) in ops.iter().zip(&mut self.results).zip(&mut written) {
            *written = compute(wave, op, &mut self.operands, outputs);
        }
        for ((op, outputs), written) in ops.iter().zip(&mut self.results).zip(written) {
            if op.registers != 0 && op.dest.field != Field::WHOLE {
                merge(
                    op,
                    &wave.vectors[usize::from(op.dest.register)],
                    &mut outputs.low,
                );
            }
            commit(wave, op, outputs, written);
        }
    }

    /// Executes an operation with its source and destination registers moved up.
    ///
    /// As on the hardware, a source beyond the registers reads v0 and such a result is dropped.
    #[inline(never)]
    pub fn execute_offset(&mut self, wave: &mut Wave, mut op: VectorOp, offsets: [u32; 4]) {
        let moved = |register: u16, offset: u32, count: u32| {
            let register = u64::from(register) + u64::from(offset);
            (register + u64::from(count) <= (wave.vectors.len() - SPARE_VECTORS) as u64)
                .then_some(register as u16)
        };
        for (source, offset) in op.sources.iter_mut().zip(offsets) {
            if let Place::Vector(register) = &mut source.place {
                *register = moved(*register, offset, source.ty.registers()).unwrap_or(0);
            }
        }
        match moved(op.dest.register, offsets[3], op.registers.into()) {
            Some(register) => op.dest.register = register,
            None => op.registers = 0,
        }
        self.execute(wave, &[op]);
    }

    /// Executes operations while CDNA's register indexing is on.
    #[cold]
    pub fn execute_indexed(&mut self, wave: &mut Wave, ops: &[VectorOp]) {
        let m0 = wave.scalars.pair(M0) as u32;
        for op in ops {
            self.execute_offset(
                wave,
                op.clone(),
                [12, 13, 14, 15].map(|at| (m0 >> at & 1) * (m0 & 255)),
            );
        }
    }
}

#[inline(always)]
fn splat(row: &mut Row, value: u32, wave64: bool) {
    row.0[..32].fill(value);
    if wave64 {
        row.0[32..].fill(value);
    }
}

/// An operand without modifiers: its registers, or a scalar spread over `room`.
#[inline(always)]
fn fetch<'a>(wave: &'a Wave, source: &Source, room: &'a mut [Row; 2]) -> &'a [Row; 2] {
    match source.place {
        Place::Vector(register) => wave.vectors[usize::from(register)..]
            .first_chunk()
            .expect("spare registers follow"),
        Place::Scalar(scalar) => {
            let (value, wave64) = (wave.scalars.read(scalar), wave.scalars.is_wave64());
            splat(&mut room[0], value as u32, wave64);
            if source.ty.bits() == 64 {
                splat(&mut room[1], (value >> 32) as u32, wave64);
            }
            room
        }
    }
}

/// Returns the lanes to write.
#[inline(always)]
fn compute(wave: &Wave, op: &VectorOp, operands: &mut [[Row; 2]; 3], outputs: &mut Outputs) -> u64 {
    let scalars = &wave.scalars;
    let mut active = scalars.exec();
    let unusual = op.modes & (scalars.mode as u8 ^ USUAL_MODE);
    let modified = if unusual == 0 { op.modified } else { 0b111 };
    let mut rows = [&[Row::ZERO; 2]; 3];
    for (slot, room) in operands.iter_mut().enumerate().take(op.count.into()) {
        let source = &op.sources[slot];
        rows[slot] = if modified >> slot & 1 != 0 {
            let permutation = op.permutation.as_deref();
            let permutation = permutation.filter(|moves| usize::from(moves.source) == slot);
            active &= gather(wave, source, permutation, unusual, room);
            room
        } else {
            fetch(wave, source, room)
        };
    }
    let (mask, variant) = (scalars.read(op.mask), op.variant.into());
    let inputs = Inputs {
        rows,
        mask,
        active,
        variant,
        saturate: op.clamp,
    };
    // SAFETY: the decoder took the kernel from `Operation::kernel`.
    unsafe { (op.kernel)(&inputs, outputs) };
    if op.clamp | (op.output_scale | unusual != 0) {
        adjust(op, scalars.mode, &inputs, outputs);
    }
    active
}

#[inline(always)]
fn commit(wave: &mut Wave, op: &VectorOp, outputs: &mut Outputs, written: u64) {
    let register = usize::from(op.dest.register);
    if op.registers != 0 {
        blend(&mut wave.vectors[register], &outputs.low, written);
        if op.registers == 2 {
            blend(&mut wave.vectors[register + 1], &outputs.high, written);
        }
    }
    if let Some(flags) = op.flags {
        wave.scalars.set_mask(flags, outputs.flags & written);
    }
    if op.writes_exec {
        wave.scalars.set_mask(EXEC, outputs.flags & written);
    }
}

#[inline(never)]
fn merge(op: &VectorOp, old: &Row, new: &mut Row) {
    let dest = op.dest;
    for (new, old) in new.0.iter_mut().zip(&old.0) {
        *new = dest.merge(*old, *new);
    }
}

/// Makes an operand that has modifiers. Returns the lanes that may write.
#[inline(never)]
fn gather(
    wave: &Wave,
    source: &Source,
    permutation: Option<&Permutation>,
    flush: u8,
    rows: &mut [Row; 2],
) -> u64 {
    let (count, width) = (source.ty.registers() as usize, wave.scalars.width());
    let mut writable = u64::MAX;
    for (word, row) in rows.iter_mut().enumerate().take(count) {
        let row = &mut row.0[..width];
        match (source.place, permutation) {
            (Place::Scalar(scalar), _) => {
                row.fill((wave.scalars.read(scalar) >> (32 * word)) as u32)
            }
            (Place::Vector(register), None) => {
                row.copy_from_slice(&wave.vectors[usize::from(register) + word].0[..width]);
            }
            (Place::Vector(register), Some(permutation)) => {
                let from = &wave.vectors[usize::from(register) + word];
                writable = permute(row, from, permutation, wave.scalars.exec());
            }
        }
    }
    let top = &mut rows[count.saturating_sub(1)].0[..width];
    match source.select {
        Select::Whole => {}
        Select::Unsigned(field) => top.iter_mut().for_each(|x| *x = field.extract(*x)),
        Select::Signed(field) => top.iter_mut().for_each(|x| *x = field.extract_signed(*x)),
        Select::Widened(field) => {
            top.iter_mut()
                .for_each(|x| *x = (F16(field.extract(*x) as u16).get() as f32).to_bits());
        }
        Select::Halves([low, high]) => {
            top.iter_mut()
                .for_each(|x| *x = low.extract(*x) | high.extract(*x) << 16);
        }
    }
    let (clear, flip) = (source.clear, source.flip);
    top.iter_mut().for_each(|x| *x = *x & !clear ^ flip);
    if source.ty.denormal_modes() & flush & SUBNORMAL_INPUTS != 0 {
        let [low, high] = rows;
        map_floats(source.ty, low, high, wave.scalars.exec(), Adjustment::FLUSH);
    }
    writable
}

fn permute(to: &mut [u32], from: &Row, permutation: &Permutation, exec: u64) -> u64 {
    let readable = if permutation.read_inactive {
        u64::MAX
    } else {
        exec
    };
    let mut found = 0;
    for (lane, (to, &source)) in to.iter_mut().zip(&permutation.from).enumerate() {
        let ok = permutation.valid >> lane & readable >> source & 1;
        *to = from.0[usize::from(source & 63)] & (ok as u32).wrapping_neg();
        found |= ok << lane;
    }
    permutation.enabled
        & if permutation.zero_fill {
            u64::MAX
        } else {
            found
        }
}

#[derive(Clone, Copy)]
struct Adjustment {
    scale: f64,
    clamp: bool,
    clamp_nan: bool,
    flush: bool,
}

impl Adjustment {
    const FLUSH: Self = Self {
        scale: 1.0,
        clamp: false,
        clamp_nan: false,
        flush: true,
    };

    fn apply<F: Float>(self, bits: u64) -> u64 {
        let mut value = F::from_raw(bits);
        if self.scale != 1.0 {
            value = F::narrow(value.widen() * self.scale);
        }
        if self.clamp && value.nan() {
            value = if self.clamp_nan {
                F::from_raw(0)
            } else {
                value
            };
        } else if self.clamp {
            value = F::narrow(value.widen().clamp(0.0, 1.0));
        }
        if self.flush { value.flushed() } else { value }.raw()
    }
}

/// Applies a float result's modifiers, and its rounding and denormal modes.
#[inline(never)]
fn adjust(op: &VectorOp, mode: u32, inputs: &Inputs<'_>, outputs: &mut Outputs) {
    let (ty, active) = (op.operation.result, inputs.active);
    let rounding = u32::from(op.modes) & mode;
    if let (Some(exact), rounding @ 1..) = (op.exact, (rounding | rounding >> 2 & 3) & 3) {
        exact.round(op.operation, rounding, inputs, outputs);
    }
    let flush = ty.denormal_modes() & !(mode as u8) & SUBNORMAL_OUTPUTS != 0;
    // Otherwise the hardware ignores the scale.
    let scales = flush && mode & IEEE == 0;
    let adjustment = Adjustment {
        scale: [1.0, 2.0, 4.0, 0.5][usize::from(op.output_scale & 3) * usize::from(scales)],
        clamp: op.clamp,
        clamp_nan: mode & DX10_CLAMP != 0,
        flush,
    };
    map_floats(ty, &mut outputs.low, &mut outputs.high, active, adjustment);
}

#[inline(never)]
fn map_floats(ty: Type, low: &mut Row, high: &mut Row, active: u64, adjustment: Adjustment) {
    let apply = match ty {
        Type::F16 => Adjustment::apply::<F16>,
        Type::F32 => Adjustment::apply::<f32>,
        Type::F64 => Adjustment::apply::<f64>,
        _ => return,
    };
    for lane in lanes(active) {
        let bits = apply(
            adjustment,
            u64::from(low.0[lane]) | u64::from(high.0[lane]) << 32,
        );
        (low.0[lane], high.0[lane]) = (bits as u32, (bits >> 32) as u32);
    }
}
