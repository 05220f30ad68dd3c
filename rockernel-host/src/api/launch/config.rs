//! What goes between `<<<` and `>>>`.

use crate::Stream;

/// A launch's sizes and options: what `launch!` takes between `<<<` and `>>>`.
///
/// `launch!(k<<<grid, block, stream = &s>>>(a, b))` is
/// `k().launch(Launch::new(grid, block).stream(&s), a, b)`.
///
/// ```
/// use kernels::saxpy::saxpy;
///
/// let gpu = rockernel::Device::auto()?;
/// let (stream, x, mut y) = (gpu.stream()?, gpu.upload(&[1.0; 100])?, gpu.zeros(100)?);
/// saxpy().launch(rockernel::Launch::new(2, 64).stream(&stream), 3.0, &x, &mut y)?;
/// assert_eq!(y.to_vec()?, [3.0; 100]);
/// # Ok::<(), rockernel::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use = "pass it to a kernel's `launch`"]
pub struct Launch<'a> {
    pub(super) grid: Option<Sizes>,
    pub(super) block: Option<Sizes>,
    pub(super) shared_bytes: i128,
    pub(super) stream: Option<&'a Stream>,
    pub(super) cooperative: bool,
}

/// Leaves a size to rockernel. In `launch!` it is spelt `auto`.
///
/// As the block, it is the kernel's declared size, or else the one with the best occupancy. As the
/// grid, it is as many workgroups as the device holds at once, which suits kernels that loop over
/// their work, as those over a `Disjoint` or `grid::stride` do.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let (x, mut y) = (gpu.upload(&[1.0; 100])?, gpu.zeros(100)?);
/// rockernel::launch!(kernels::saxpy::saxpy<<<auto, auto>>>(3.0, &x, &mut y))?;
/// assert_eq!(y.to_vec()?, [3.0; 100]);
/// # Ok::<(), rockernel::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[doc(alias = "hipOccupancyMaxPotentialBlockSize")]
pub struct Auto;

/// The size of a grid or a workgroup. It is narrowed where it is written, which is free if it is a constant.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sizes {
    /// For errors.
    pub given: [i128; 3],
    /// The nearest sizes that 32 bits hold.
    pub clamped: [u32; 3],
    pub is_negative: bool,
}

impl Sizes {
    #[inline]
    pub fn new(given: [i128; 3]) -> Self {
        Self {
            given,
            clamped: given.map(|size| size.clamp(0, u32::MAX.into()) as u32),
            is_negative: given.iter().any(|size| *size < 0),
        }
    }
}

mod sealed {
    pub(crate) trait Count: Copy {
        fn widen(self) -> i128;
    }

    pub(crate) trait Dimensions {
        fn sizes(self) -> Option<[i128; 3]>;
    }
}

/// Any integer type. A value that is negative or too large makes the launch fail.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer")]
#[allow(private_bounds, reason = "sealed, with its items out of reach")]
pub trait Count: sealed::Count {}

/// The size of a grid or a workgroup: an integer, `[x, y]`, `[x, y, z]` or [`Auto`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the size of a grid or a workgroup",
    note = "give an integer, `[x, y]`, `[x, y, z]` or `auto`"
)]
#[doc(alias = "dim3")]
#[allow(private_bounds, reason = "sealed, with its items out of reach")]
pub trait Dimensions: sealed::Dimensions {}

macro_rules! counts {
    ($($integer:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Count for $integer {}

        impl sealed::Count for $integer {
            #[inline]
            fn widen(self) -> i128 {
                i128::try_from(self).unwrap_or(i128::MAX)
            }
        }
    )*};
}

counts!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize
);

macro_rules! dimensions {
    ($(<$($n:ident)?> $type:ty => |$pattern:pat_param| $sizes:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($n: Count)?> Dimensions for $type {}

        impl<$($n: Count)?> sealed::Dimensions for $type {
            #[inline]
            fn sizes(self) -> Option<[i128; 3]> {
                let $pattern = self;
                $sizes
            }
        }
    )*};
}

dimensions! {
    <> Auto => |Auto| None;
    <N> N => |x| Some([x.widen(), 1, 1]);
    <N> [N; 1] => |[x]| Some([x.widen(), 1, 1]);
    <N> [N; 2] => |[x, y]| Some([x.widen(), y.widen(), 1]);
    <N> [N; 3] => |[x, y, z]| Some([x.widen(), y.widen(), z.widen()]);
}

impl<'a> Launch<'a> {
    /// `grid` workgroups of `block` work-items each. A grid of none does nothing.
    #[inline]
    pub fn new(grid: impl Dimensions, block: impl Dimensions) -> Self {
        Self {
            grid: grid.sizes().map(Sizes::new),
            block: block.sizes().map(Sizes::new),
            shared_bytes: 0,
            stream: None,
            cooperative: false,
        }
    }

    /// Runs it on `stream`, and not on the default stream of its buffers' device.
    #[inline]
    pub fn stream(self, stream: &'a Stream) -> Self {
        Self {
            stream: Some(stream),
            ..self
        }
    }

    /// Gives each workgroup this many bytes of LDS for its `SharedSlice`.
    #[inline]
    pub fn shared(self, bytes: impl Count) -> Self {
        Self {
            shared_bytes: bytes.widen(),
            ..self
        }
    }

    /// Keeps all workgroups resident at once, as a grid-wide barrier needs. A graph cannot capture
    /// such a launch.
    #[inline]
    #[doc(alias = "hipLaunchCooperativeKernel")]
    pub fn cooperative(self, cooperative: bool) -> Self {
        Self {
            cooperative,
            ..self
        }
    }
}
