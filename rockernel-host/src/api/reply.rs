//! One value that a kernel hands back.

use std::fmt;
use std::marker::PhantomData;
use std::mem::offset_of;

use rockernel_device::abi::kind;
use rockernel_device::services::wire::ReplyCell;

use crate::api::launch::{Argument, Operand};
use crate::api::memory::from_bytes;
use crate::backend::ALLOCATION_ALIGN;
use crate::runtime::Mode;
use crate::{Bits, Buffer, Device, Result};

/// Receives what a kernel sends to its [`Reply<T>`](rockernel_device::services::Reply) parameter.
/// [`Device::reply_slot`] makes one.
///
/// It holds the first value that was sent since it was made or last taken from.
pub struct ReplySlot<T> {
    /// A `ReplyCell<T>`.
    cell: Buffer<u8>,
    value: PhantomData<T>,
}

impl Device {
    /// A [`ReplySlot`] that holds nothing yet.
    ///
    /// ```
    /// let gpu = rockernel::Device::auto()?;
    /// let mut place = gpu.reply_slot::<usize>()?;
    /// // Launch a kernel with `&mut place` here.
    /// assert_eq!(place.take()?, None);
    /// # Ok::<(), rockernel::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Device::zeros`].
    pub fn reply_slot<T: Bits>(&self) -> Result<ReplySlot<T>> {
        const {
            assert!(
                align_of::<T>() <= ALLOCATION_ALIGN,
                "a reply can be aligned to at most 256 bytes"
            )
        };
        Ok(ReplySlot {
            cell: self.zeros(size_of::<ReplyCell<T>>())?,
            value: PhantomData,
        })
    }
}

impl<T: Bits> ReplySlot<T> {
    /// Waits for the launches that were given it, and takes the value if one of them sent any.
    ///
    /// # Errors
    ///
    /// A kernel's panic, as for [`Buffer::to_vec`]. Whatever was sent is dropped then.
    pub fn take(&mut self) -> Result<Option<T>> {
        let cell = self.cell.to_vec();
        let emptied = self.cell.fill(0);
        let cell = cell?;
        emptied?;
        let sent = from_bytes::<u32>(&cell[offset_of!(ReplyCell<T>, sent)..]) != Some(0);
        Ok(from_bytes(&cell[offset_of!(ReplyCell<T>, value)..]).filter(|_| sent))
    }
}

impl<T: Bits> Argument for kind::Once<T> {
    type Host<'a> = &'a mut ReplySlot<T>;

    fn lower<'a>(slot: Self::Host<'a>, _: usize) -> (*mut ReplyCell<T>, Option<Operand<'a>>) {
        let span = slot.cell.span();
        (
            std::ptr::with_exposed_provenance_mut(span.shape.address as usize),
            Some(Operand::new(span, Mode::Update)),
        )
    }
}

impl<T> fmt::Debug for ReplySlot<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "ReplySlot({} on {})",
            std::any::type_name::<T>(),
            self.cell.device().name()
        )
    }
}
