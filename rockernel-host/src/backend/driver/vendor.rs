//! What each vendor's back end provides.

use std::ffi::{c_int, c_uint};

use super::api::{Common, Status, call};
use super::gate::{self, Inside};
use crate::backend::{Capabilities, RawFunction, RawModule, RawStream, Transfer};
use crate::{Error, Result};

/// What differs between HIP and CUDA. The `unsafe` methods are called with the device bound.
pub(crate) trait Vendor: Send + Sync + Sized + 'static {
    /// The flags that make pinned memory portable, mapped and coherent.
    const PINNED_FLAGS: c_uint;
    /// Whether a plain launch takes its arguments as one block, and not as a pointer to each.
    const PACKED_ARGUMENTS: bool;
    const CAPABILITIES: Capabilities;

    fn common(&self) -> &'static Common;
    fn failure(&self, call: &'static str, code: Status) -> Error;
    /// As [`Vendor::bind`], for a caller that has passed the gate.
    fn bind_inside(&self, inside: &Inside) -> Result<()>;
    unsafe fn copy(&self, stream: RawStream, transfer: &Transfer) -> Result<()>;
    unsafe fn copy_peer(&self, stream: RawStream, peer: &Self, transfer: &Transfer) -> Result<()>;
    unsafe fn load_module(&self, image: &[u8]) -> Result<RawModule>;
    /// Lets launches of `function` ask for this much LDS.
    unsafe fn allow_shared(&self, function: RawFunction, bytes: u32) -> Result<()>;

    /// Makes the device the calling thread's current one.
    fn bind(&self) -> Result<()> {
        self.bind_inside(&gate::enter()?)
    }

    /// See [`Backend::settle`](crate::backend::Backend::settle).
    fn settle(&self) -> Result<()> {
        Ok(())
    }

    unsafe fn destroy_stream(&self, stream: RawStream) -> Result<()> {
        // SAFETY: the caller gives the stream up.
        unsafe { call!(self, self.common().destroy_stream, stream) }
    }

    /// A numeric attribute of the device that the driver knows as `device`.
    fn attribute(&self, device: c_int, attribute: c_int) -> Result<u32> {
        let mut value = 0;
        // SAFETY: it writes one integer.
        unsafe {
            call!(
                self,
                self.common().device_attribute,
                &mut value,
                attribute,
                device
            )
        }?;
        Ok(value.cast_unsigned())
    }

    /// The attributes for x, y and z, which are numbered from `first`.
    fn axes(&self, device: c_int, first: c_int) -> Result<[u32; 3]> {
        let [x, y, z] = [0, 1, 2].map(|axis| self.attribute(device, first + axis));
        Ok([x?, y?, z?])
    }

    fn model(&self, device: c_int) -> Result<String> {
        let mut name = [0u8; 257];
        // SAFETY: the buffer is longer than the length given.
        unsafe {
            call!(
                self,
                self.common().device_name,
                name.as_mut_ptr().cast(),
                256,
                device
            )
        }?;
        Ok(text(&name))
    }

    /// The free and the total bytes.
    fn memory(&self) -> Result<(usize, usize)> {
        self.bind()?;
        let (mut free, mut total) = (0, 0);
        // SAFETY: it writes two sizes.
        unsafe { call!(self, self.common().memory_info, &mut free, &mut total) }?;
        Ok((free, total))
    }
}

/// The C string at the start of `bytes`.
pub(crate) fn text(bytes: &[u8]) -> String {
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).into()
}
