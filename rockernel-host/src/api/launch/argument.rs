//! What the host passes for each kind of parameter.

use rockernel_device::abi::kind::{self, Kind};
use rockernel_device::abi::{RawPlane, RawSlice};

use super::operands::Flaw;
use crate::api::memory::Span;
use crate::runtime::{Access, Mode, Shape};
use crate::{AsView, AsViewMut, Bits, MemoryKind, Result, Stream};

/// A buffer that a launch uses, and what its parameter asks of it.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub(crate) span: Span<'a>,
    mode: Mode,
    atomic: bool,
    /// Whether its sizes travel as `u32`s.
    rows: bool,
    /// A power of two.
    alignment: usize,
}

/// A parameter's kind, as the host sees it.
pub trait Argument: Kind {
    /// What a launch takes for it.
    type Host<'a>;

    /// Its bytes for the argument block, and the buffer behind them, which is yet to be checked.
    fn lower<'a>(host: Self::Host<'a>, alignment: usize) -> (Self::Raw, Option<Operand<'a>>);

    /// Changes those bytes where the launch is being captured on `stream`, for a kind that must differ
    /// from replay to replay. What it submits to the stream runs before the launch, in each replay.
    ///
    /// # Errors
    ///
    /// If that work cannot be submitted.
    #[inline(always)]
    fn for_replays(_raw: &mut Self::Raw, _stream: &Stream) -> Result<()> {
        Ok(())
    }
}

impl<'a> Operand<'a> {
    #[inline]
    pub(crate) fn new(span: Span<'a>, mode: Mode) -> Self {
        Self {
            span,
            mode,
            atomic: false,
            rows: false,
            alignment: 1,
        }
    }

    /// A raw pointer through which the kernel may write.
    #[inline]
    fn pointer(address: usize) -> Self {
        let shape = Shape {
            address: address as u64,
            element_bytes: 0,
            extent: [0; 3],
            pitch: [0; 2],
        };
        Self::new(Span { owner: None, shape }, Mode::Scribble)
    }

    /// Its address, if it is such a pointer.
    #[inline(always)]
    pub(super) fn as_pointer(&self) -> Option<u64> {
        (self.mode == Mode::Scribble).then_some(self.span.shape.address)
    }

    #[inline(always)]
    pub(super) fn access(&self) -> Option<Access<'a>> {
        self.span.access(self.mode)
    }

    /// Compares it with its parameter, which asks for a width and a height that are multiples of these.
    #[inline(always)]
    pub(super) fn flaw(&self, multiple: [usize; 2]) -> Option<Flaw> {
        let shape = &self.span.shape;
        if self.span.owner.is_none() {
            return Some(Flaw::Pageable);
        }
        if self.atomic && self.span.kind() != MemoryKind::Device {
            return Some(Flaw::AtomicsIn(self.span.kind()));
        }
        if shape.address & (self.alignment as u64 - 1) != 0 && !shape.range().is_empty() {
            return Some(Flaw::Misaligned {
                address: shape.address,
                alignment: self.alignment,
            });
        }
        let units = [if self.rows { "columns" } else { "elements" }, "rows"];
        for (axis, unit) in units.into_iter().enumerate() {
            let size = shape.extent[axis];
            let of = multiple[axis];
            if !size.is_multiple_of(of) {
                return Some(Flaw::NotAMultiple { size, unit, of });
            }
        }
        let is_too_large = self.rows && u32::try_from(shape.pitch[0].max(shape.extent[1])).is_err();
        is_too_large.then_some(Flaw::TooLarge)
    }

    /// Its address, which is aligned whatever it is if there is nothing behind it.
    #[inline]
    fn start<T>(&self) -> *mut T {
        let address = match self.span.shape.len() * size_of::<T>() {
            0 => self.alignment.max(align_of::<T>()),
            _ => self.span.shape.address as usize,
        };
        std::ptr::with_exposed_provenance_mut(address)
    }

    #[inline]
    fn slice<T>(self) -> (RawSlice<T>, Option<Self>) {
        (
            RawSlice {
                start: self.start(),
                len: self.span.shape.extent[0],
            },
            Some(self),
        )
    }

    #[inline]
    fn plane<T>(self) -> (RawPlane<T>, Option<Self>) {
        let shape = self.span.shape;
        let [width, height, pitch] =
            [shape.extent[0], shape.extent[1], shape.pitch[0]].map(|size| size as u32);
        (
            RawPlane {
                start: self.start(),
                width,
                height,
                pitch,
                reserved: 0,
            },
            Some(Self { rows: true, ..self }),
        )
    }
}

macro_rules! arguments {
    ($(impl<$($T:ident $(: $bound:path)?)?> $kind:ty = $host:ty, |$value:ident, $alignment:pat_param| $lower:expr;)*) => {$(
        impl<$($T: 'static $(+ $bound)?)?> Argument for $kind {
            type Host<'a> = $host;

            #[inline]
            fn lower<'a>($value: Self::Host<'a>, $alignment: usize) -> (Self::Raw, Option<Operand<'a>>) {
                $lower
            }
        }
    )*};
}

arguments! {
    impl<T: Bits> kind::Value<T> = T, |value, _| (value, None);
    impl<> kind::Flag = bool, |value, _| (value.into(), None);
    impl<T> kind::ConstPointer<T> = *const T, |pointer, _| (pointer, None);
    impl<T> kind::MutPointer<T> = *mut T, |pointer, _| (pointer, Some(Operand::pointer(pointer.addr())));
    impl<T: Bits> kind::Read<T> = &'a dyn AsView<T>,
        |buffer, alignment| Operand { alignment, ..Operand::new(buffer.as_view().span, Mode::Read) }.slice();
    impl<T: Bits> kind::Write<T> = &'a mut dyn AsViewMut<T>,
        |buffer, alignment| Operand { alignment, ..Operand::new(buffer.as_view_mut().span, Mode::Update) }.slice();
    impl<T: Bits> kind::Atomics<T> = &'a mut dyn AsViewMut<T>,
        |buffer, alignment| Operand { alignment, atomic: true, ..Operand::new(buffer.as_view_mut().span, Mode::Update) }.slice();
    impl<T: Bits> kind::Read2D<T> = &'a dyn AsView<T, 2>,
        |buffer, alignment| Operand { alignment, ..Operand::new(buffer.as_view().span, Mode::Read) }.plane();
    impl<T: Bits> kind::Write2D<T> = &'a mut dyn AsViewMut<T, 2>,
        |buffer, alignment| Operand { alignment, ..Operand::new(buffer.as_view_mut().span, Mode::Update) }.plane();
}
