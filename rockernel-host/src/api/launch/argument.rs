//! What the host passes for each kind of parameter.

use rockernel_device::abi::kind::{self, Kind};
use rockernel_device::abi::{RawPlane, RawSlice};

use crate::api::memory::Span;
use crate::api::module::Function;
use crate::runtime::{Access, Mode, Shape};
use crate::{AsView, AsViewMut, Bits, Error, MemoryKind, Result, Stream};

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
    flaw: Option<Flaw>,
}

/// Why a buffer does not suit its parameter.
#[derive(Clone, Copy, Debug)]
enum Flaw {
    AtomicsOffDevice,
    Misaligned,
    NotAMultiple { axis: usize, of: usize },
    TooLarge,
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
            flaw: None,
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
    pub(super) fn access(&self) -> Option<Access<'_>> {
        self.span.access(self.mode)
    }

    /// Compares it with its parameter, which asks for a width and a height that are multiples of these.
    ///
    /// This runs where the parameter's type is known, so that most of it folds away.
    #[inline(always)]
    pub(super) fn examined(self, multiple: [usize; 2]) -> Self {
        let shape = &self.span.shape;
        let is_ragged = |axis: &usize| !shape.extent[*axis].is_multiple_of(multiple[*axis]);
        let flaw = if self.atomic && self.span.kind() != MemoryKind::Device {
            Some(Flaw::AtomicsOffDevice)
        } else if shape.address & (self.alignment as u64 - 1) != 0 && !shape.range().is_empty() {
            Some(Flaw::Misaligned)
        } else if let Some(axis) = (0..2).find(is_ragged) {
            let of = multiple[axis];
            Some(Flaw::NotAMultiple { axis, of })
        } else if self.rows && u32::try_from(shape.pitch[0].max(shape.extent[1])).is_err() {
            Some(Flaw::TooLarge)
        } else {
            None
        };
        Self { flaw, ..self }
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

    /// Checks it as the argument at `index` of `function`.
    #[inline(always)]
    pub(super) fn check(&self, function: &Function, index: usize) -> Result<()> {
        let is_right = match self.span.owner {
            Some(owner) => std::ptr::eq(owner.resource.gpu, function.gpu) && self.flaw.is_none(),
            None => self.as_pointer().is_some(),
        };
        if is_right {
            Ok(())
        } else {
            Err(self.refuse(function, index + 1))
        }
    }

    /// Says why it cannot be the argument of this number.
    #[cold]
    fn refuse(&self, function: &Function, number: usize) -> Error {
        let what = format!("argument {number} of `{}`", function.name);
        let shape = &self.span.shape;
        let kind = self.span.kind();
        let Some(owner) = self.span.owner else {
            let remedy = "upload it to a buffer first".into();
            return Error::WrongMemory { what, kind, remedy };
        };
        let is_same_device = std::ptr::eq(owner.resource.gpu, function.gpu);
        match self.flaw.filter(|_| is_same_device) {
            None => function.gpu.mixed_with(owner.resource.gpu),
            Some(Flaw::AtomicsOffDevice) => {
                let remedy = "atomics fail silently there on many GPUs, so allocate it with `zeros` or `upload`".into();
                Error::WrongMemory { what, kind, remedy }
            }
            Some(Flaw::Misaligned) => Error::Misaligned {
                what,
                address: shape.address,
                alignment: self.alignment,
            },
            Some(Flaw::NotAMultiple { axis, of }) => {
                let unit = match axis {
                    0 if self.rows => "columns",
                    0 => "elements",
                    _ => "rows",
                };
                function.refuse(format_args!(
                    "argument {number} has {} {unit}, which is not a multiple of its chunks of \
                     {of}; pad the buffer, or pass a view",
                    shape.extent[axis]
                ))
            }
            Some(Flaw::TooLarge) => function.refuse(format_args!(
                "argument {number} has 2^32 rows or elements in a row, or more; pass a part of it"
            )),
        }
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
