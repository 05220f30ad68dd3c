//! What HIP does its own way.

use std::collections::VecDeque;
use std::ffi::{c_int, c_uint};
use std::sync::Arc;
use std::time::Duration;

use rockernel_code_object::Target;

use super::api::{self, Api};
use super::handlers::{Checkpoint, HandlerThread};
use crate::backend::driver::api::{Common, HOST_PORTABLE_MAPPED, Status, call};
use crate::backend::driver::{Driver, Vendor, gate, text};
use crate::backend::{Capabilities, RawFunction, RawModule, RawStream, Transfer};
use crate::sync::{Mutex, Rank};
use crate::{DeviceKind, Error, Properties, Result};

pub(super) struct Hip {
    api: &'static Api,
    ordinal: c_int,
    /// Dropped streams, oldest first, which HIP's handlers may use until the checkpoint is passed.
    dropped: Mutex<VecDeque<(RawStream, Arc<Checkpoint>)>>,
}

pub(super) fn open(api: &'static Api, ordinal: u32) -> Result<Driver<Hip>> {
    let device = ordinal as c_int;
    let hip = Hip {
        api,
        ordinal: device,
        dropped: Mutex::new(Rank::Backend, VecDeque::new()),
    };
    let arch = hip.arch()?;
    let target: Target = arch.parse().map_err(|error| Error::NoDevice {
        name: format!("hip:{ordinal}"),
        reason: format!("{error}; a later rockernel may know this GPU"),
    })?;
    let properties = Properties {
        kind: DeviceKind::Hip,
        ordinal,
        model: hip.model(device)?,
        arch,
        memory_bytes: hip.memory()?.1,
        compute_units: hip.attribute(device, api::MULTIPROCESSORS)?,
        wave_size: hip.attribute(device, api::WARP_SIZE)?,
        max_workgroup_size: hip.attribute(device, api::MAX_THREADS_PER_BLOCK)?,
        max_block: hip.axes(device, api::MAX_BLOCK_X)?,
        max_grid: hip.axes(device, api::MAX_GRID_X)?,
        max_shared_bytes: hip.attribute(device, api::MAX_SHARED_PER_BLOCK)?,
        max_stack_bytes: api::MAX_STACK_BYTES,
        cooperative_launch: api.common.launch_cooperative.is_ok()
            && hip.attribute(device, api::COOPERATIVE_LAUNCH)? != 0,
        // Where pages cannot move, HIP gives pinned memory, which behaves the same.
        managed_memory: true,
    };
    Ok(Driver::new(hip, properties, target))
}

impl Hip {
    fn arch(&self) -> Result<String> {
        let own = &self.api.own;
        let (query, offset) = match own.hipGetDevicePropertiesR0600 {
            Ok(query) => (query, api::ARCH_NAME_SINCE_6),
            Err(_) => (own.hipGetDeviceProperties.clone()?, api::ARCH_NAME_IN_5),
        };
        let mut properties = api::DeviceProp([0; _]);
        // SAFETY: the buffer is larger than either structure.
        unsafe { call!(self, query, &mut properties, self.ordinal) }?;
        Ok(text(&properties.0[offset..]))
    }

    /// A point behind HIP's handlers for the work that has ended, if it has such handlers.
    fn checkpoint(&self) -> Result<Option<Arc<Checkpoint>>> {
        let _inside = gate::enter()?;
        Ok(self.api.handler_thread().map(HandlerThread::checkpoint))
    }

    /// Takes a dropped stream that no handler can use any more.
    fn take_unused_stream(&self) -> Option<RawStream> {
        let mut dropped = self.dropped.lock();
        let unused = dropped.pop_front_if(|(_, checkpoint)| checkpoint.is_passed());
        unused.map(|(stream, _)| stream)
    }
}

impl Vendor for Hip {
    const PINNED_FLAGS: c_uint = HOST_PORTABLE_MAPPED | api::HOST_COHERENT;
    const PACKED_ARGUMENTS: bool = true;
    const CAPABILITIES: Capabilities = Capabilities {
        survives_faults: false,
        // Freed memory can come back only once another thread has retired the last command on it.
        free_delay: Duration::from_millis(250),
        overcommits_managed_memory: true,
        counts_instructions: false,
        has_null_stream: true,
        hidden_stack_bytes: None,
    };

    fn common(&self) -> &'static Common {
        &self.api.common
    }

    fn failure(&self, call: &'static str, code: Status) -> Error {
        self.api.failure(call, code)
    }

    fn bind_inside(&self, inside: &gate::Inside) -> Result<()> {
        // SAFETY: it takes no pointer.
        unsafe {
            call!(
                inside = inside,
                self,
                self.api.own.hipSetDevice,
                self.ordinal
            )
        }
    }

    fn settle(&self) -> Result<()> {
        self.bind()?;
        // SAFETY: it takes no arguments.
        unsafe { call!(self, self.api.own.hipDeviceSynchronize,) }?;
        if let Some(checkpoint) = self.checkpoint()? {
            checkpoint.wait();
        }
        Ok(())
    }

    /// HIP may free a stream before its handlers have run. Waiting for those would also wait for
    /// other streams' callbacks, so each stream is left for a later call to destroy.
    unsafe fn destroy_stream(&self, stream: RawStream) -> Result<()> {
        let common = &self.api.common;
        // A checkpoint covers only the handlers of work that has ended.
        // SAFETY: the stream is live.
        let ended = unsafe { call!(self, common.wait_stream, stream) };
        let Some(checkpoint) = self.checkpoint()? else {
            // SAFETY: the caller gives the stream up.
            return ended.and(unsafe { call!(self, common.destroy_stream, stream) });
        };
        self.dropped.lock().push_back((stream, checkpoint));
        while let Some(unused) = self.take_unused_stream() {
            // SAFETY: a caller gave the stream up, and it has left the list.
            unsafe { call!(self, common.destroy_stream, unused) }?;
        }
        ended
    }

    unsafe fn copy(&self, stream: RawStream, transfer: &Transfer) -> Result<()> {
        let &Transfer {
            to,
            from,
            width,
            rows,
        } = transfer;
        // Left to find the direction itself, HIP 6.0 misplaces 2D copies of pinned memory.
        let kind = match (from.on_host, to.on_host) {
            (true, true) => api::COPY_HOST_TO_HOST,
            (true, false) => api::COPY_HOST_TO_DEVICE,
            (false, true) => api::COPY_DEVICE_TO_HOST,
            (false, false) => api::COPY_DEVICE_TO_DEVICE,
        };
        let own = &self.api.own;
        // SAFETY: the caller vouches for the stream and the memory.
        unsafe {
            match rows {
                1 => call!(
                    self,
                    own.hipMemcpyAsync,
                    to.address,
                    from.address,
                    width,
                    kind,
                    stream
                ),
                _ => call!(
                    self,
                    own.hipMemcpy2DAsync,
                    to.address,
                    to.pitch,
                    from.address,
                    from.pitch,
                    width,
                    rows,
                    kind,
                    stream
                ),
            }
        }
    }

    unsafe fn copy_peer(&self, stream: RawStream, peer: &Self, transfer: &Transfer) -> Result<()> {
        let (to, from, bytes) = (transfer.to.address, transfer.from.address, transfer.width);
        let copy = self.api.own.hipMemcpyPeerAsync;
        // SAFETY: the caller vouches for the stream and the memory.
        unsafe {
            call!(
                self,
                copy,
                to,
                self.ordinal,
                from,
                peer.ordinal,
                bytes,
                stream
            )
        }
    }

    unsafe fn load_module(&self, image: &[u8]) -> Result<RawModule> {
        let mut module = RawModule::default();
        // SAFETY: HIP takes the length from the ELF headers, which were checked against the slice.
        unsafe {
            call!(
                self,
                self.api.own.hipModuleLoadData,
                &mut module,
                image.as_ptr()
            )
        }?;
        Ok(module)
    }

    /// An AMD kernel may always use all of the LDS.
    unsafe fn allow_shared(&self, _: RawFunction, _: u32) -> Result<()> {
        Ok(())
    }
}
