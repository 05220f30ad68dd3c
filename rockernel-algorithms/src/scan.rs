//! Scans, and the compaction that is built like them.

use rockernel::{
    AsView, AsViewMut, Atomic, Bits, FixedSize, Kernel, Scatter, Stream, View, ViewMut,
};

use crate::error::same_shape;
use crate::kernels::memory::{recast, zeroed};
use crate::kernels::order::Order;
use crate::kernels::scan::{GROUP, Plan, tile_len};
use crate::kernels::{self, lookback};
use crate::number::sealed::{Addend, Word};
use crate::stream::workgroups;
use crate::units::with_unit;
use crate::{AsStream, Error, Max, Min, Number, Result, Sum};

/// A kernel that scans elements of type `T`.
pub type Scanner<T> = Kernel<
    (
        Plan,
        T,
        &'static [T],
        Scatter<'static, T>,
        &'static [Atomic<u64>],
    ),
    FixedSize<GROUP, 1, 1>,
>;

/// A scan to run.
#[derive(Debug)]
pub struct Scanning<'a, T: Bits> {
    stream: &'a Stream,
    /// None in place.
    input: Option<View<'a, T>>,
    /// None if it is inclusive.
    initial: Option<T>,
    output: ViewMut<'a, T>,
}

impl<T: Bits> Scanning<'_, T> {
    /// Runs an operator's kernel.
    ///
    /// # Errors
    ///
    /// If an allocation or the launch fails.
    pub fn run(self, kernel: Scanner<T>) -> Result<()> {
        self.run_as(kernel, Order::UNSIGNED)
    }

    /// Runs the kernel of a type with the same layout.
    fn run_as<U: Bits>(mut self, kernel: Scanner<U>, order: Order) -> Result<()> {
        if self.output.is_empty() || size_of::<T>() == 0 {
            return Ok(());
        }
        let plan = Plan {
            tiles: self.output.len().div_ceil(tile_len::<U>()),
            in_place: self.input.is_none().into(),
            exclusive: self.initial.is_some().into(),
            order,
        };
        let nothing;
        let input = match self.input {
            Some(input) => input.cast()?,
            None => {
                nothing = self.stream.alloc::<U>(0)?;
                nothing.as_view()
            }
        };
        let mut cells = self.stream.zeros(lookback::cells::<U>(plan.tiles))?;
        let (launch, initial) = (
            workgroups(self.stream, plan.tiles),
            self.initial.map_or(zeroed(), recast),
        );
        Ok(kernel.launch(
            launch,
            plan,
            initial,
            &input,
            &mut self.output.cast_mut()?,
            &mut cells,
        )?)
    }
}

/// An operator whose scan kernel for `T` is built.
///
/// [`Sum`], [`Min`] and [`Max`] have one for each [`Number`]. [`instantiate!`](crate::instantiate)
/// builds others, and is the only supported way to implement this trait.
#[diagnostic::on_unimplemented(
    message = "no kernel is built that scans `{T}` with `{Self}`",
    note = "in a kernel crate, implement `Operator<{T}>`, and write `instantiate!(Scan<{T}> for {Self});`"
)]
pub trait Scan<T: Bits> {
    #[doc(hidden)]
    fn __scan(scanning: Scanning<'_, T>) -> Result<()>;
}

macro_rules! scans {
    ($($operator:ty: $kernel:expr, $order:expr;)*) => {$(
        impl<T: Number> Scan<T> for $operator {
            fn __scan(scanning: Scanning<'_, T>) -> Result<()> {
                scanning.run_as($kernel, $order)
            }
        }
    )*};
}

scans! {
    Sum: T::Addend::running_sum(), T::ORDER;
    Min: T::Word::running_extreme(), T::ORDER;
    Max: T::Word::running_extreme(), T::ORDER.reversed();
}

fn scan<T: Bits, O: Scan<T>>(
    on: &impl AsStream,
    input: Option<View<'_, T>>,
    initial: Option<T>,
    output: ViewMut<'_, T>,
) -> Result<()> {
    if let Some(input) = input {
        let rule = "a scan's output must be as long as its input";
        same_shape(&[input.len()], &[output.len()], rule)?;
    }
    let stream = &on.to_stream()?;
    O::__scan(Scanning {
        stream,
        input,
        initial,
        output,
    })
}

/// Sets each `output[i]` to the combination of `input[..=i]`.
///
/// ```
/// use rockernel_algorithms::{Sum, inclusive_scan};
///
/// let gpu = rockernel::Device::auto()?;
/// let mut sums = gpu.zeros(3)?;
/// inclusive_scan(&gpu, &gpu.upload(&[1, 2, 3])?, Sum, &mut sums)?;
/// assert_eq!(sums.to_vec()?, [1, 3, 6]);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// If the lengths differ.
#[doc(alias("cumsum", "prefix_sum", "accumulate"))]
pub fn inclusive_scan<T: Bits, O: Scan<T>>(
    on: &impl AsStream,
    input: &impl AsView<T>,
    _operator: O,
    output: &mut impl AsViewMut<T>,
) -> Result<()> {
    scan::<T, O>(on, Some(input.as_view()), None, output.as_view_mut())
}

/// Sets each `output[i]` to the combination of `initial` and `input[..i]`.
///
/// ```
/// use rockernel_algorithms::{Sum, exclusive_scan};
///
/// let gpu = rockernel::Device::auto()?;
/// let mut starts = gpu.zeros(3)?;
/// exclusive_scan(&gpu, &gpu.upload(&[1, 2, 3])?, 10, Sum, &mut starts)?;
/// assert_eq!(starts.to_vec()?, [10, 11, 13]);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// If the lengths differ.
pub fn exclusive_scan<T: Bits, O: Scan<T>>(
    on: &impl AsStream,
    input: &impl AsView<T>,
    initial: T,
    _operator: O,
    output: &mut impl AsViewMut<T>,
) -> Result<()> {
    scan::<T, O>(
        on,
        Some(input.as_view()),
        Some(initial),
        output.as_view_mut(),
    )
}

/// As [`inclusive_scan`], replacing the input.
///
/// # Errors
///
/// If the elements are not on the device of `on`.
pub fn inclusive_scan_in_place<T: Bits, O: Scan<T>>(
    on: &impl AsStream,
    elements: &mut impl AsViewMut<T>,
    _operator: O,
) -> Result<()> {
    scan::<T, O>(on, None, None, elements.as_view_mut())
}

/// As [`exclusive_scan`], replacing the input.
///
/// # Errors
///
/// If the elements are not on the device of `on`.
pub fn exclusive_scan_in_place<T: Bits, O: Scan<T>>(
    on: &impl AsStream,
    elements: &mut impl AsViewMut<T>,
    initial: T,
    _operator: O,
) -> Result<()> {
    scan::<T, O>(on, None, Some(initial), elements.as_view_mut())
}

/// Copies the elements whose flag is not zero to the start of `output`, in order, and waits to say how
/// many they are. The rest of `output` is left alone.
///
/// An [`elementwise!`](crate::elementwise) function that returns a `u8` makes flags from a predicate.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let (input, flags) = (gpu.upload(&[1.5, 2.5, 3.5])?, gpu.upload(&[1, 0, 1])?);
/// let mut output = gpu.zeros(3)?;
/// let kept = rockernel_algorithms::compact(&gpu, &input, &flags, &mut output)?;
/// assert_eq!(output.view(..kept)?.to_vec()?, [1.5, 3.5]);
/// # Ok::<(), rockernel_algorithms::Error>(())
/// ```
///
/// # Errors
///
/// If `input` and `flags` differ in length. If `output` is too short, it gets the elements that fit, and
/// the error shows how many there are.
#[doc(alias("filter", "select", "copy_if"))]
pub fn compact<T: Bits>(
    on: &impl AsStream,
    input: &impl AsView<T>,
    flags: &impl AsView<u8>,
    output: &mut impl AsViewMut<T>,
) -> Result<usize> {
    let (input, flags, mut output) = (input.as_view(), flags.as_view(), output.as_view_mut());
    same_shape(
        &[input.len()],
        &[flags.len()],
        "`compact` needs a flag for each element",
    )?;
    if input.is_empty() {
        return Ok(0);
    }
    let (stream, tiles) = (
        on.to_stream()?,
        input.len().div_ceil(kernels::compact::TILE),
    );
    // SAFETY: the kernel's last tile writes the count.
    let mut count = unsafe { stream.alloc_uninit(1) }?;
    let mut cells = stream.zeros(lookback::cells::<usize>(tiles))?;
    with_unit!(size_of::<T>(), input.as_ptr().addr(), output.as_ptr().addr() => |U| {
        let (launch, width) = (workgroups(&stream, tiles), size_of::<T>() / size_of::<U>());
        let (from, to) = (&input.cast()?, &mut output.cast_mut()?);
        kernels::compact::compact::<U>().launch(launch, width, &flags, from, to, &mut count, &mut cells)?;
    });
    match stream.download(&count)?.wait()?[0] {
        kept if kept <= output.len() => Ok(kept),
        kept => {
            let rule = "`compact` needs room in its output for every element that it keeps";
            Err(Error::shape(&[kept], &[output.len()], rule))
        }
    }
}
