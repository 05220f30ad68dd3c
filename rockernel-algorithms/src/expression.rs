//! Element-wise expressions on the host: their operands, and how they are launched.

use std::fmt;

use rockernel::{AsView, Bits, Buffer, Launch, Stream, View, ViewMut};

use crate::array::{Layout, common_shape};
use crate::kernels::GROUP;
use crate::kernels::map::{Place, ROUNDS, Walk};
use crate::kernels::memory::recast;
use crate::stream::workgroups;
use crate::walk::Axes;
use crate::{Array, ArrayView, ArrayViewMut, AsArray, AsArrayMut, AsStream, Error, Result};

/// As an operand, the element that is about to be replaced. With it an expression works in place.
#[derive(Clone, Copy, Debug)]
pub struct Current;

mod sealed {
    pub trait Sealed<T> {}
}

/// What an [`elementwise!`](crate::elementwise) function that returns `Output` takes for a `T`.
///
/// That is a `T`, a reference to anything that is [`AsArray<T>`], or, if `T` is `Output`, [`Current`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operand of type `{T}`",
    label = "expected a `{T}`, or `&array`, `&buffer` or `&view` with such elements",
    note = "`Current` stands for the output's elements, whose type is `{Output}`"
)]
pub trait Operand<'a, T, Output>: sealed::Sealed<T> {
    #[doc(hidden)]
    fn __source(self) -> Source<'a, T>;
}

impl<T: Bits> sealed::Sealed<T> for T {}

#[diagnostic::do_not_recommend]
impl<'a, T: Bits, Output> Operand<'a, T, Output> for T {
    fn __source(self) -> Source<'a, T> {
        Source::Scalar(self)
    }
}

impl<T: Bits> sealed::Sealed<T> for Current {}

impl<'a, T: Bits> Operand<'a, T, T> for Current {
    fn __source(self) -> Source<'a, T> {
        Source::Output
    }
}

macro_rules! operands {
    ($($type:ty),*) => {$(
        impl<T: Bits> sealed::Sealed<T> for &$type {}

        impl<'a, T: Bits, Output> Operand<'a, T, Output> for &'a $type {
            fn __source(self) -> Source<'a, T> {
                Source::Array(self.as_array())
            }
        }
    )*};
}

operands!(Array<T>, ArrayView<'_, T>, ArrayViewMut<'_, T>);
operands!(Buffer<T>, View<'_, T>, ViewMut<'_, T>);

/// An operand.
#[allow(missing_debug_implementations, missing_docs)]
pub enum Source<'a, T> {
    Scalar(T),
    Array(ArrayView<'a, T>),
    Output,
}

/// An operand's layout, or none for the output's, and whether its first element suits any chunk.
#[derive(Debug)]
pub struct SourceLayout(Option<Layout>, bool);

fn is_aligned<T>(memory: *const T, layout: Layout) -> bool {
    memory.wrapping_add(layout.start).addr().is_multiple_of(16)
}

/// The buffer that the kernel is given for an operand.
#[allow(missing_debug_implementations, missing_docs)]
pub enum Argument<'a, T> {
    Borrowed(View<'a, T>),
    Owned(Buffer<T>),
}

#[allow(missing_docs, clippy::missing_errors_doc)]
impl<'a, T: Bits> Source<'a, T> {
    pub fn layout(&self) -> SourceLayout {
        match self {
            Self::Scalar(_) => SourceLayout(Some(Layout::SCALAR), true),
            Self::Array(ArrayView { memory, layout }) => {
                SourceLayout(Some(*layout), is_aligned(memory.as_ptr(), *layout))
            }
            Self::Output => SourceLayout(None, true),
        }
    }

    /// Says in `place` where the elements come from. A scalar too large for it goes in a buffer.
    pub fn argument(&self, stream: &Stream, place: &mut Place) -> Result<Argument<'a, T>> {
        match *self {
            Self::Array(array) => return Ok(Argument::Borrowed(array.memory)),
            Self::Scalar(value) if size_of::<T>() > size_of_val(&place.value) => {
                let mut buffer = stream.alloc(1)?;
                stream.fill(&mut buffer, value)?;
                return Ok(Argument::Owned(buffer));
            }
            Self::Scalar(value) => (place.source, place.value) = (Place::SCALAR, recast(value)),
            Self::Output => place.source = Place::OUTPUT,
        }
        Ok(Argument::Owned(stream.alloc(0)?))
    }
}

#[allow(missing_docs)]
impl<T: Bits> Argument<'_, T> {
    pub fn view(&self) -> View<'_, T> {
        match self {
            Self::Borrowed(view) => *view,
            Self::Owned(buffer) => buffer.as_view(),
        }
    }
}

type Launcher<'a, T> =
    dyn Fn(&Stream, Launch<'_>, Walk, &[Place], &mut ViewMut<'_, T>) -> Result<()> + 'a;

/// An [`elementwise!`](crate::elementwise) function with its operands, which gives elements of type `T`.
///
/// Operands are broadcast as in NumPy: shapes line up at their last axes, and an axis that is missing
/// or of size 1 repeats.
#[must_use = "nothing runs until `eval` or `store` is called"]
pub struct Expression<'a, T> {
    layouts: Vec<SourceLayout>,
    chunk_len: usize,
    launch: Box<Launcher<'a, T>>,
}

impl<'a, T: Bits> Expression<'a, T> {
    #[doc(hidden)]
    pub fn __new(
        layouts: Vec<SourceLayout>,
        chunk_len: usize,
        launch: impl Fn(&Stream, Launch<'_>, Walk, &[Place], &mut ViewMut<'_, T>) -> Result<()> + 'a,
    ) -> Self {
        Self {
            layouts,
            chunk_len,
            launch: Box::new(launch),
        }
    }

    /// Computes a new array, of the smallest shape that all operands broadcast to.
    ///
    /// # Errors
    ///
    /// If there is no such shape, or an operand is [`Current`].
    pub fn eval(&self, on: &impl AsStream) -> Result<Array<T>> {
        let mut layouts = Vec::<Layout>::new();
        let mut shape = Vec::new();
        for layout in &self.layouts {
            let layout = layout.0.ok_or_else(|| {
                Error::invalid_value("a new array has no `Current` elements", "call `store`")
            })?;
            // Pair by pair, so that an error shows shapes that the caller knows.
            for earlier in &layouts {
                common_shape(earlier.shape(), layout.shape())?;
            }
            shape = common_shape(&shape, layout.shape())?;
            layouts.push(layout);
        }
        // The function may panic, and then the elements that it left out must be zeros.
        let mut output = Array::alloc(on, &shape)?;
        self.store(on, &mut output)?;
        Ok(output)
    }

    /// Computes the elements of `output`.
    ///
    /// # Errors
    ///
    /// If an operand does not broadcast to the output's shape.
    pub fn store(&self, on: &impl AsStream, output: &mut impl AsArrayMut<T>) -> Result<()> {
        let ArrayViewMut { mut memory, layout } = output.as_array_mut();
        let operands = self
            .layouts
            .iter()
            .map(|operand| operand.0.unwrap_or(layout));
        let Some(axes) = Axes::merged(layout, operands, 1)? else {
            return Ok(());
        };
        let (mut walk, places) = axes.walk(self.chunk_len);
        let in_chunks = |len: isize| len % self.chunk_len as isize == 0;
        let suits = |(place, operand): (&Place, &SourceLayout)| {
            place.step == 0 || place.step == 1 && operand.1 && in_chunks(place.strides[0])
        };
        if (walk.outer_axes == 0 || walk.outer_axes == 1 && in_chunks(walk.width as isize))
            && walk.is_flat(&walk.output)
            && is_aligned(memory.as_ptr(), layout)
            && places.iter().zip(&self.layouts).all(suits)
        {
            walk.tiles = layout.len() / (ROUNDS * GROUP * self.chunk_len);
        }
        let stream = on.to_stream()?;
        let launch = workgroups(
            &stream,
            walk.chunks.div_ceil(GROUP) - walk.tiles * (ROUNDS - 1),
        );
        (self.launch)(&stream, launch, walk, &places, &mut memory)
    }
}

impl<T> fmt::Debug for Expression<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shapes = self
            .layouts
            .iter()
            .map(|layout| layout.0.as_ref().map(Layout::shape));
        write!(f, "Expression({:?})", Vec::from_iter(shapes))
    }
}
