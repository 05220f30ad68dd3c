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
    /// What its width and its height must be multiples of.
    multiple: [usize; 2],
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
            multiple: [1; 2],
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

    /// Asks for a width and a height that are multiples of these.
    #[inline]
    pub(super) fn in_multiples(self, multiple: [usize; 2]) -> Self {
        Self { multiple, ..self }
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
        let what = || format!("argument {} of `{}`", index + 1, function.name);
        let (shape, kind) = (&self.span.shape, self.span.kind());
        let Some(owner) = self.span.owner else {
            if self.as_pointer().is_some() {
                return Ok(());
            }
            return Err(Error::WrongMemory {
                what: what(),
                kind,
                remedy: "upload it to a buffer first".into(),
            });
        };
        function.gpu.require_same(owner.resource.gpu)?;
        if self.atomic && kind != MemoryKind::Device {
            let remedy =
                "atomics fail silently there on many GPUs, so allocate it with `zeros` or `upload`";
            return Err(Error::WrongMemory {
                what: what(),
                kind,
                remedy: remedy.into(),
            });
        }
        if shape.address & (self.alignment as u64 - 1) != 0 && !shape.range().is_empty() {
            return Err(Error::Misaligned {
                what: what(),
                address: shape.address,
                alignment: self.alignment,
            });
        }
        for (axis, unit) in ["elements", "rows"].into_iter().enumerate() {
            let (size, multiple) = (shape.extent[axis], self.multiple[axis]);
            if multiple != 1 && !size.is_multiple_of(multiple) {
                let unit = if self.rows && axis == 0 {
                    "columns"
                } else {
                    unit
                };
                return Err(function.refuse(format_args!(
                    "argument {} has {size} {unit}, which is not a multiple of its chunks of \
                     {multiple}; pad the buffer, or pass a view",
                    index + 1
                )));
            }
        }
        if self.rows && u32::try_from(shape.pitch[0].max(shape.extent[1])).is_err() {
            return Err(function.refuse(format_args!(
                "argument {} has 2^32 rows or elements in a row, or more; pass a part of it",
                index + 1
            )));
        }
        Ok(())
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
