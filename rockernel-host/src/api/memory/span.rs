//! A box of elements in memory, without their type. All bounds are checked here.

use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use crate::runtime::{Access, Mode, Resource, Shape};
use crate::{Device, Error, MemoryKind, Result};

/// What each axis counts.
const UNITS: [&str; 3] = ["elements", "rows", "planes"];

/// Memory that a device knows, and the handle that made it.
#[derive(Debug)]
pub(crate) struct Owner {
    pub resource: Arc<Resource>,
    pub device: Device,
    /// Whether the resource is one value, which any access uses as a whole. A kernel does not know a static's addresses.
    pub is_indivisible: bool,
}

impl Owner {
    pub fn new(device: &Device, resource: Arc<Resource>) -> Self {
        Self {
            resource,
            device: device.clone(),
            is_indivisible: false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Span<'a> {
    /// None for pageable memory.
    pub owner: Option<&'a Owner>,
    pub shape: Shape,
}

/// Resolves a range on an axis of `len`.
pub(crate) fn bounds(
    range: impl RangeBounds<usize>,
    len: usize,
    axis: usize,
) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => Some(start),
        Bound::Excluded(start) => start.checked_add(1),
        Bound::Unbounded => Some(0),
    };
    let end = match range.end_bound() {
        Bound::Included(end) => end.checked_add(1),
        Bound::Excluded(&end) => Some(end),
        Bound::Unbounded => Some(len),
    };
    match (start, end) {
        (Some(start), Some(end)) if start <= end && end <= len => Ok(start..end),
        _ => {
            let range = start.unwrap_or(usize::MAX)..end.unwrap_or(usize::MAX);
            Err(Error::OutOfRange {
                range,
                len,
                unit: UNITS[axis],
            })
        }
    }
}

impl<'a> Span<'a> {
    /// The bytes of a single row as `U`s.
    pub fn cast<U>(self) -> Result<Self> {
        let bytes = self.shape.len() * self.shape.element_bytes;
        let Some(0) = bytes.checked_rem(size_of::<U>()) else {
            return Err(Error::invalid_value(
                format_args!(
                    "{bytes} bytes are not a whole number of `{}`",
                    std::any::type_name::<U>()
                ),
                "cast a view whose size is a multiple of that type's",
            ));
        };
        let (len, address) = (bytes / size_of::<U>(), self.shape.address);
        if !address.is_multiple_of(align_of::<U>() as u64) {
            return Err(Error::Misaligned {
                what: "the cast view".into(),
                address,
                alignment: align_of::<U>(),
            });
        }
        let shape = Shape::new(address, size_of::<U>(), [len, 1, 1], len)?;
        Ok(Self { shape, ..self })
    }

    /// A slice of the host's.
    pub fn pageable<T>(start: *const T, len: usize) -> Result<Self> {
        let shape = Shape::new(
            start.expose_provenance() as u64,
            size_of::<T>(),
            [len, 1, 1],
            len,
        )?;
        Ok(Self { owner: None, shape })
    }

    #[inline]
    pub fn kind(&self) -> MemoryKind {
        self.owner
            .map_or(MemoryKind::Pageable, |owner| owner.resource.kind)
    }

    /// Its use by a command, unless it is pageable.
    #[inline(always)]
    pub fn access(&self, mode: Mode) -> Option<Access<'a>> {
        let owner = self.owner?;
        if owner.is_indivisible {
            return Some(Access::whole(&owner.resource, mode));
        }
        let shape = &self.shape;
        // Most spans are one row, and each launch asks for each of its own.
        if let [width, 1, 1] = shape.extent {
            let end = shape.address + (width * shape.element_bytes) as u64;
            return Some(Access::new(&owner.resource, shape.address..end, mode));
        }
        Some(Access {
            resource: &owner.resource,
            range: shape.range(),
            rows: (!shape.is_dense()).then_some(*shape),
            mode,
        })
    }

    /// The first element's device address, for work that no command stands for.
    pub fn expose(&self) -> usize {
        if let Some(access) = self.access(Mode::Update) {
            access.resource.expose(access.range.clone());
            if access.resource.is_partly_blank() {
                access.initialise_for_pointer();
            }
        }
        self.shape.address as usize
    }

    /// Where the host finds the first element, unless it is in device memory.
    pub fn host_address(&self) -> usize {
        let address = self.shape.address;
        self.owner.map_or(address as usize, |owner| {
            owner.resource.host_address(address)
        })
    }

    /// Keeps a range of one axis.
    pub fn narrow(self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(self.part(axis, bounds(range, self.shape.extent[axis], axis)?))
    }

    /// Keeps a range that is known to be within the axis.
    pub fn part(mut self, axis: usize, range: Range<usize>) -> Self {
        let shape = &mut self.shape;
        let stride = [1, shape.pitch[0], shape.pitch[1]][axis];
        // No memory bounds the pitches of an empty span, so they could add up to any address.
        if shape.len() != 0 {
            shape.address += (range.start * stride * shape.element_bytes) as u64;
        }
        shape.extent[axis] = range.len();
        self
    }

    pub fn split(self, axis: usize, at: usize) -> Result<[Self; 2]> {
        Ok([self.narrow(axis, ..at)?, self.narrow(axis, at..)?])
    }

    /// Pieces of `size` elements of a span of one row. The last may be shorter.
    pub fn chunks(self, size: usize) -> Result<impl ExactSizeIterator<Item = Self>> {
        if size == 0 {
            return Err(Error::invalid_value(
                "a chunk cannot be empty",
                "give a size of at least 1",
            ));
        }
        let len = self.shape.extent[0];
        Ok((0..len)
            .step_by(size)
            .map(move |start| self.part(0, start..len.min(start.saturating_add(size)))))
    }

    /// Lays rows over the start of a span of one row.
    pub fn reshape(self, extent: [usize; 3], pitch: usize) -> Result<Self> {
        let shape = Shape::new(self.shape.address, self.shape.element_bytes, extent, pitch)?;
        self.narrow(0, ..shape.reach())?;
        Ok(Self { shape, ..self })
    }

    /// Lays the extent of `like` over a span of one row that has as many elements.
    pub fn shaped_like(self, like: &Span<'_>) -> Option<Self> {
        let extent = like.shape.extent;
        (self.shape.len() == like.shape.len()).then(|| self.reshape(extent, extent[0]).ok())?
    }
}
