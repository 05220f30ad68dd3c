//! Buffers of random numbers.

use rockernel::{AsViewMut, Bits, Stream, ViewMut};

use super::{Normal, Philox, Uniform};
use crate::kernels::{GROUP, random as kernels};
use crate::stream::workgroups;
use crate::{AsStream, Result};

/// Fills `output` with what [`Philox::uniform`] would draw next, and moves `random` on.
///
/// What is left of the last block is dropped. In a graph, each later replay gives other numbers.
///
/// ```
/// use rockernel_algorithms::{Philox, fill_uniform};
///
/// let gpu = rockernel::Device::auto()?;
/// let (mut random, mut numbers) = (Philox::new(42), gpu.alloc::<f32>(4)?);
/// fill_uniform(&gpu, &mut random, &mut numbers)?;
/// assert_eq!(numbers.to_vec()?, Philox::new(42).uniform::<f32>());
/// assert_eq!(random.position(), 1);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// If `output` is not on the device of `on`.
#[doc(alias = "rand")]
pub fn fill_uniform<T: Uniform>(
    on: &impl AsStream,
    random: &mut Philox,
    output: &mut impl AsViewMut<T>,
) -> Result<()> {
    fill(&on.to_stream()?, random, T::UNIFORM, output.as_view_mut())
}

/// As [`fill_uniform`], with what [`Philox::normal`] would draw.
///
/// # Errors
///
/// If `output` is not on the device of `on`.
#[doc(alias("randn", "gaussian"))]
pub fn fill_normal<T: Normal>(
    on: &impl AsStream,
    random: &mut Philox,
    output: &mut impl AsViewMut<T>,
) -> Result<()> {
    fill(&on.to_stream()?, random, T::NORMAL, output.as_view_mut())
}

fn fill<T: Bits>(
    stream: &Stream,
    random: &mut Philox,
    kind: u32,
    mut output: ViewMut<'_, T>,
) -> Result<()> {
    let mut words = output.cast_mut::<u32>()?;
    let blocks = words.len().div_ceil(4);
    let launch = workgroups(stream, blocks.div_ceil(GROUP));
    // A fill knows which blocks it draws, so the generator can keep its seed.
    kernels::fill().launch(launch, &mut random.clone(), kind, &mut words)?;
    random.skip(blocks as u64);
    Ok(())
}
