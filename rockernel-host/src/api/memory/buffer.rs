//! Owned memory, and the ways to get it.

use std::marker::PhantomData;

use super::span::{Owner, Span};
use crate::backend::{ALLOCATION_ALIGN, Block};
use crate::runtime::{Held, Initial, Resource, Shape};
use crate::services;
use crate::{Bits, Device, Error, MemoryKind, Result, Stream};

/// Elements that kernels reach, in `D` dimensions.
///
/// Pass `&buffer` to a kernel that reads it and `&mut buffer` to one that writes it. It may be
/// dropped at any time: its memory is reused only after the work on it has ended.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let mut buffer = gpu.upload(&[1, 2, 3, 4])?;
/// buffer.view_mut(2..)?.fill(0)?;
/// assert_eq!(buffer.to_vec()?, [1, 2, 0, 0]);
/// # Ok::<(), rockernel::Error>(())
/// ```
pub struct Buffer<T, const D: usize = 1> {
    owner: Owner,
    shape: Shape,
    element: PhantomData<T>,
}

/// Rows of elements, each of which starts at an address that is quick to access.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let mut image = gpu.zeros_2d::<u8>(3, 2)?;
/// image.view_mut(1.., 1..)?.fill(9)?;
/// assert_eq!(image.to_vec()?, [0, 0, 0, 0, 9, 9]);
/// assert_eq!(image.pitch(), 256);
/// # Ok::<(), rockernel::Error>(())
/// ```
#[doc(alias = "hipMallocPitch")]
pub type Buffer2D<T> = Buffer<T, 2>;

/// Planes of such rows.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let mut volume = gpu.zeros_3d::<u8>(2, 1, 3)?;
/// volume.plane_mut(1)?.copy_from_slice(&[1, 2])?;
/// assert_eq!(volume.to_vec()?, [0, 0, 1, 2, 0, 0]);
/// # Ok::<(), rockernel::Error>(())
/// ```
#[doc(alias = "hipMalloc3D")]
pub type Buffer3D<T> = Buffer<T, 3>;

impl<T: Bits, const D: usize> Buffer<T, D> {
    /// Allocates elements of unspecified value, for use on `stream` or else by the host.
    pub(crate) fn allocate(
        device: &Device,
        kind: MemoryKind,
        extent: [usize; 3],
        stream: Option<&Stream>,
    ) -> Result<Self> {
        let (size, align) = (size_of::<T>(), align_of::<T>());
        // The fewest elements that fill whole multiples of the alignment.
        let step = ALLOCATION_ALIGN >> size.trailing_zeros().min(ALLOCATION_ALIGN.ilog2());
        let pitch = extent[0]
            .checked_next_multiple_of(step)
            .filter(|_| D > 1)
            .unwrap_or(extent[0]);
        let mut shape = Shape::new(0, size, extent, pitch)?;
        let bytes = match shape.len() * size {
            0 => 0,
            _ => shape.pitch[1] * extent[2] * size + align.saturating_sub(ALLOCATION_ALIGN),
        };
        // They may hold buffers.
        device.gpu().drop_some_closures()?;
        services::print_abandoned_failures();
        let resource = device
            .gpu()
            .allocate(kind, bytes, stream.map(Stream::queue))?;
        shape.address = resource
            .block
            .device
            .max(ALLOCATION_ALIGN as u64)
            .next_multiple_of(align as u64);
        Ok(Self::new(device, resource, shape))
    }

    fn new(device: &Device, resource: std::sync::Arc<Resource>, shape: Shape) -> Self {
        Self {
            owner: Owner::new(device, resource),
            shape,
            element: PhantomData,
        }
    }

    fn zeros(stream: &Stream, kind: MemoryKind, extent: [usize; 3]) -> Result<Self> {
        let buffer = Self::allocate(stream.device(), kind, extent, Some(stream))?;
        if stream.queue().is_capturing() {
            // It can be read before the graph's first replay has zeroed it.
            buffer.start_blank(stream, true);
        }
        super::fill::zero(stream.queue(), buffer.span())?;
        Ok(buffer)
    }

    /// Says that nothing has written the elements, and whether they must read as zeros.
    fn start_blank(&self, stream: &Stream, is_zero: bool) {
        let initial = Initial {
            is_zero,
            is_watched: stream.queue().gpu.backend.finds_unwritten_reads(),
        };
        self.owner
            .resource
            .make_blank(self.shape.range(), initial, stream.queue());
    }

    #[inline]
    pub(crate) fn span(&self) -> Span<'_> {
        Span {
            owner: Some(&self.owner),
            shape: self.shape,
        }
    }

    /// The device that it belongs to.
    pub fn device(&self) -> &Device {
        &self.owner.device
    }
}

impl<T: Bits> Buffer<T> {
    /// Wraps device memory that another library has allocated, and will free.
    ///
    /// ```
    /// let gpu = rockernel::Device::auto()?;
    /// let mut theirs = gpu.upload(&[1, 2, 3])?; // stands for another library's allocation
    /// gpu.synchronize()?;
    /// // SAFETY: `theirs` outlives the wrapper, and is not used meanwhile.
    /// let ours = unsafe { rockernel::Buffer::from_raw_parts(&gpu, theirs.as_mut_ptr(), 2) }?;
    /// assert_eq!(ours.to_vec()?, [1, 2]);
    /// # Ok::<(), rockernel::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the pointer is null or misaligned, or the size overflows.
    ///
    /// # Safety
    ///
    /// `pointer` must be to `len` elements of this device's own memory. Until the buffer is dropped
    /// and the work on it has ended, graphs included, they must stay allocated, and be used by
    /// nothing else except through [`Stream::external`].
    pub unsafe fn from_raw_parts(device: &Device, pointer: *mut T, len: usize) -> Result<Self> {
        let address = pointer.expose_provenance() as u64;
        if pointer.is_null() {
            return Err(Error::invalid_value(
                "a buffer cannot start at null",
                "pass the address of an allocation",
            ));
        }
        if !pointer.is_aligned() {
            return Err(Error::Misaligned {
                what: "the buffer".into(),
                address,
                alignment: align_of::<T>(),
            });
        }
        let shape = Shape::new(address, size_of::<T>(), [len, 1, 1], len)?;
        let block = Block {
            device: address,
            host: 0,
        };
        let resource = Resource::memory(
            device.gpu(),
            MemoryKind::Device,
            block,
            Held::Nothing,
            Vec::new(),
        );
        Ok(Self::new(device, resource, shape))
    }

    /// The elements, once the work on them has ended. A buffer from [`Device::register`] gives its
    /// vector back with no copy, unless a graph still holds it.
    ///
    /// # Errors
    ///
    /// As [`Buffer::to_vec`].
    pub fn into_vec(mut self) -> Result<Vec<T>> {
        // A graph that still held it during the wait could be launched again right after.
        let unshared = std::sync::Arc::get_mut(&mut self.owner.resource);
        if unshared.is_some_and(|resource| matches!(resource.held, Held::Registered(..))) {
            self.device().gpu().enter()?;
            drop(self.host_mut()?);
            if let Some(resource) = std::sync::Arc::get_mut(&mut self.owner.resource)
                && let Held::Registered(block, vector) = std::mem::take(&mut resource.held)
            {
                let vector = std::mem::ManuallyDrop::new(vector);
                // SAFETY: its commands have ended, and nothing else names it.
                unsafe { resource.gpu.backend.unregister(block) }?;
                let vector = std::mem::ManuallyDrop::into_inner(vector).downcast();
                return Ok(*vector.expect("`register` stored a `Vec<T>`"));
            }
        }
        self.to_vec()
    }
}

/// Each of these fails with [`Error::SizeOverflow`] or, once the pool has been emptied in vain,
/// with [`Error::OutOfMemory`].
#[allow(clippy::missing_errors_doc, reason = "stated once for all")]
impl Device {
    /// A buffer that holds a copy of `elements`.
    pub fn upload<T: Bits>(&self, elements: &[T]) -> Result<Buffer<T>> {
        let stream = self.default_stream()?;
        let mut buffer = Buffer::allocate(
            self,
            MemoryKind::Device,
            [elements.len(), 1, 1],
            Some(&stream),
        )?;
        stream.upload(&mut buffer, elements)?;
        Ok(buffer)
    }

    /// A buffer of zeros.
    #[doc(alias = "hipMalloc")]
    pub fn zeros<T: Bits>(&self, len: usize) -> Result<Buffer<T>> {
        self.default_stream()?.zeros(len)
    }

    /// A buffer for elements that are about to be written.
    ///
    /// They are zeroed before their first use, unless that is a copy or a fill which overwrites them. To the
    /// emulator's checker they are unwritten all the same.
    pub fn alloc<T: Bits>(&self, len: usize) -> Result<Buffer<T>> {
        self.default_stream()?.alloc(len)
    }

    /// As [`Device::alloc`], but never zeroed: the elements may hold the data of a buffer that was dropped.
    ///
    /// # Safety
    ///
    /// Nothing may read an element before it has been written. A kernel that panics may not have written it.
    pub unsafe fn alloc_uninit<T: Bits>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: the caller's promise.
        unsafe { self.default_stream()?.alloc_uninit(len) }
    }

    /// A pitched buffer of zeros.
    pub fn zeros_2d<T: Bits>(&self, width: usize, height: usize) -> Result<Buffer2D<T>> {
        Buffer::zeros(
            &self.default_stream()?,
            MemoryKind::Device,
            [width, height, 1],
        )
    }

    /// A pitched buffer of zeros in planes.
    pub fn zeros_3d<T: Bits>(
        &self,
        width: usize,
        height: usize,
        depth: usize,
    ) -> Result<Buffer3D<T>> {
        Buffer::zeros(
            &self.default_stream()?,
            MemoryKind::Device,
            [width, height, depth],
        )
    }

    /// Zeros in [pinned](MemoryKind::Pinned) memory, which [`Buffer::host`] reaches.
    #[doc(alias = "hipHostMalloc")]
    pub fn pinned<T: Bits>(&self, len: usize) -> Result<Buffer<T>> {
        self.host_zeros(MemoryKind::Pinned, len)
    }

    /// Zeros in [managed](MemoryKind::Managed) memory, which [`Buffer::host`] reaches.
    #[doc(alias = "hipMallocManaged")]
    pub fn managed<T: Bits>(&self, len: usize) -> Result<Buffer<T>> {
        if !self.properties().managed_memory {
            return Err(Error::unsupported(
                format_args!("{self} has no managed memory"),
                "use pinned memory",
            ));
        }
        // A driver grants any amount, and the process is killed when it touches too much.
        let requested = len.saturating_mul(size_of::<T>());
        if self.gpu().capabilities.overcommits_managed_memory
            && (self.properties().memory_bytes * 4..=isize::MAX as usize).contains(&requested)
        {
            return Err(Error::OutOfMemory {
                device: self.name().into(),
                kind: MemoryKind::Managed,
                requested,
                free: None,
            });
        }
        self.host_zeros(MemoryKind::Managed, len)
    }

    fn host_zeros<T: Bits>(&self, kind: MemoryKind, len: usize) -> Result<Buffer<T>> {
        let mut buffer = Buffer::<T>::allocate(self, kind, [len, 1, 1], None)?;
        let mut elements = buffer.host_mut()?;
        // SAFETY: it writes the slice's own elements, and zeros are valid `Bits`.
        unsafe { elements.as_mut_ptr().write_bytes(0, len) };
        drop(elements);
        Ok(buffer)
    }

    /// Pins a vector's memory where it is. [`Buffer::into_vec`] gives it back.
    ///
    /// ```
    /// let gpu = rockernel::Device::auto()?;
    /// let mut pinned = gpu.register(vec![1, 2, 3])?;
    /// pinned.view_mut(..1)?.fill(0)?;
    /// assert_eq!(pinned.into_vec()?, [0, 2, 3]);
    /// # Ok::<(), rockernel::Error>(())
    /// ```
    #[doc(alias = "hipHostRegister")]
    pub fn register<T: Bits>(&self, mut elements: Vec<T>) -> Result<Buffer<T>> {
        let (gpu, len, bytes) = (self.gpu(), elements.len(), size_of_val(&*elements));
        if bytes == 0 {
            return self.pinned(len);
        }
        gpu.collect_some()?;
        // SAFETY: the resource owns the vector, and drops it only after unregistering it.
        let block = unsafe {
            gpu.backend
                .register(elements.as_mut_ptr().expose_provenance(), bytes)
        }?;
        let held = Held::Registered(block, Box::new(elements));
        let resource = Resource::memory(gpu, MemoryKind::Pinned, block, held, Vec::new());
        if !block.device.is_multiple_of(align_of::<T>() as u64) {
            return Err(Error::Misaligned {
                what: "the mapped vector".into(),
                address: block.device,
                alignment: align_of::<T>(),
            });
        }
        Ok(Buffer::new(
            self,
            resource,
            Shape::new(block.device, size_of::<T>(), [len, 1, 1], len)?,
        ))
    }
}

/// These fail as the device's methods of the same names do.
#[allow(clippy::missing_errors_doc, reason = "stated once for all")]
impl Stream {
    /// A buffer of zeros, made in this stream's order: it can reuse memory that the stream's earlier
    /// work is still using, without a wait.
    #[doc(alias = "hipMallocAsync")]
    pub fn zeros<T: Bits>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::zeros(self, MemoryKind::Device, [len, 1, 1])
    }

    /// As [`Device::alloc`], in this stream's order.
    pub fn alloc<T: Bits>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = Buffer::allocate(self.device(), MemoryKind::Device, [len, 1, 1], Some(self))?;
        buffer.start_blank(self, true);
        Ok(buffer)
    }

    /// As [`Device::alloc_uninit`], in this stream's order.
    ///
    /// # Safety
    ///
    /// As for that.
    pub unsafe fn alloc_uninit<T: Bits>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = Buffer::allocate(self.device(), MemoryKind::Device, [len, 1, 1], Some(self))?;
        buffer.start_blank(self, false);
        Ok(buffer)
    }
}
