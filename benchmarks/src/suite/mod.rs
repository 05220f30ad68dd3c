//! The twelve kernels on both sides: their inputs, their launches and the check of their answers.

mod cases;

use anyhow::{Context, Result, ensure};
use rockernel::{Bits, Buffer, Device};

pub use self::cases::{CASES, Sizes};
use crate::random::Random;
use crate::reference::{Reference, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Rust,
    Cpp,
}

pub const SIDES: [Side; 2] = [Side::Rust, Side::Cpp];

/// Starts one side of a kernel, on the default stream.
pub type Start<'a> = &'a mut dyn FnMut(Side) -> Result<()>;

/// What runs a kernel, once both sides have given the right answer.
pub type Measure<'a> = &'a mut dyn FnMut(&'static str, Start<'_>) -> Result<()>;

/// Checks and then measures each kernel in `only`, or all if that is empty.
pub fn run(
    gpu: &Device,
    reference: &Reference,
    sizes: Sizes,
    only: &[String],
    measure: Measure<'_>,
) -> Result<()> {
    let names = CASES.map(|(name, _)| name);
    for name in only {
        let known = names.contains(&name.as_str());
        ensure!(known, "there is no kernel `{name}`: {}", names.join(", "));
    }
    for (name, case) in CASES {
        if only.is_empty() || only.iter().any(|wanted| wanted == name) {
            let (random, measure) = (Random(1), &mut *measure);
            let rig = Rig {
                name,
                gpu,
                reference,
                sizes,
                random,
                measure,
            };
            case(rig).context(name)?;
        }
    }
    Ok(())
}

/// What a case works with.
pub struct Rig<'a> {
    name: &'static str,
    gpu: &'a Device,
    reference: &'a Reference,
    sizes: Sizes,
    random: Random,
    measure: Measure<'a>,
}

/// What a kernel writes, and how that is checked.
struct Output<'a, T> {
    /// What it holds before the launch.
    initial: Vec<T>,
    /// The numbers in an element.
    numbers: fn(T) -> [f64; 3],
    /// The same for the element at an index, computed on the host in `f64`.
    expected: &'a dyn Fn(usize) -> [f64; 3],
    /// The error allowed in each, as a part of the largest.
    tolerance: f64,
    /// The part of the elements that may be off by more.
    strays: f64,
}

/// The most elements that the host computes again.
const SAMPLES: usize = 4096;

impl<T: Bits> Output<'_, T> {
    fn check(&self, found: &[T]) -> Result<()> {
        let is_poison = |element: &T| (self.numbers)(*element)[0].is_nan();
        let poisoned = found.iter().position(is_poison);
        ensure!(poisoned.is_none(), "element {poisoned:?} was not written");

        let (len, mut random) = (found.len(), Random(2));
        let mut indices: Vec<usize> = (0..len.min(SAMPLES)).collect();
        if len > SAMPLES {
            indices.fill_with(|| random.word() as usize % len);
            indices.extend([0, len - 1]);
        }
        let wanted: Vec<_> = indices.iter().map(|&i| (self.expected)(i)).collect();
        let largest = wanted.iter().flatten().fold(0.0, |a, b| b.abs().max(a));
        let is_close = |(a, b): (f64, &f64)| (a - b).abs() <= self.tolerance * largest;
        let wrong: Vec<_> = std::iter::zip(&indices, &wanted)
            .map(|(&i, wanted)| (i, (self.numbers)(found[i]), wanted))
            .filter(|(_, found, wanted)| !std::iter::zip(*found, *wanted).all(is_close))
            .collect();
        ensure!(
            wrong.len() as f64 <= self.strays * indices.len() as f64,
            "{} of {} elements are wrong, such as (index, found, expected) {:?}",
            wrong.len(),
            indices.len(),
            wrong[0]
        );
        Ok(())
    }
}

/// A launch's grid and block.
type Shape = ([u32; 2], [u32; 2]);

fn flat([x, y]: [u32; 2]) -> [u32; 3] {
    [x, y, 1]
}

impl Rig<'_> {
    /// Random floats, on the host and on the device.
    fn floats(
        &mut self,
        len: usize,
        range: std::ops::Range<f32>,
    ) -> Result<(Vec<f32>, Buffer<f32>)> {
        let host = self.random.floats(len, range);
        let device = self.gpu.upload(&host)?;
        Ok((host, device))
    }

    /// Runs both sides on the same buffers.
    ///
    /// # Safety
    ///
    /// The C++ kernel must be sound on this shape and on the arguments that `cpp` gives.
    unsafe fn compare<T: Bits, const N: usize>(
        self,
        (grid, block): Shape,
        output: Output<'_, T>,
        rust: impl Fn([u32; 2], &mut Buffer<T>) -> rockernel::Result<()>,
        cpp: impl Fn(&Buffer<T>) -> [Word; N],
    ) -> Result<()> {
        let kernel = self.reference.kernel(self.name)?;
        let start = |side, buffer: &mut Buffer<T>| match side {
            Side::Rust => Ok(rust(grid, buffer)?),
            // SAFETY: the caller's word, and this function waits before any buffer is dropped.
            Side::Cpp => unsafe { kernel.launch(flat(grid), flat(block), &cpp(buffer)) },
        };
        let mut buffer = self.gpu.alloc(output.initial.len())?;
        let outcome = (|| {
            for side in SIDES {
                buffer.copy_from_slice(&output.initial)?;
                start(side, &mut buffer)?;
                self.gpu.synchronize()?;
                let checked = output.check(&buffer.to_vec()?);
                checked.with_context(|| format!("{side:?} gave a wrong answer"))?;
            }
            (self.measure)(self.name, &mut |side| start(side, &mut buffer))
        })();
        self.gpu.synchronize()?;
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::Output;

    #[test]
    fn a_wrong_or_unwritten_element_fails_the_check() {
        let output = Output {
            initial: Vec::new(),
            numbers: |x: f32| [x.into(), 0.0, 0.0],
            expected: &|i| [i as f64, 0.0, 0.0],
            tolerance: 1e-6,
            strays: 0.0,
        };
        assert!(output.check(&[0.0, 1.0, 2.0]).is_ok());
        assert!(output.check(&[0.0, 1.001, 2.0]).is_err());
        assert!(output.check(&[0.0, f32::NAN, 2.0]).is_err());
    }
}
