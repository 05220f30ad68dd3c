//! What CUDA does its own way.

use std::ffi::{c_int, c_uint};
use std::time::Duration;

use rockernel_code_object::Target;

use super::api::{self, Api, Copy2D, Copy2DSide};
use crate::backend::driver::api::{Common, HOST_PORTABLE_MAPPED, Status, call};
use crate::backend::driver::gate::Inside;
use crate::backend::driver::{Driver, Vendor, text};
use crate::backend::{Capabilities, RawFunction, RawModule, RawStream, Side, Transfer};
use crate::{DeviceKind, Error, Properties, Result};

pub(super) struct Cuda {
    api: &'static Api,
    /// The primary context, which the CUDA runtime and its libraries use too.
    context: usize,
}

pub(super) fn open(api: &'static Api, ordinal: u32) -> Result<Driver<Cuda>> {
    let (mut device, mut context) = (0, 0);
    // SAFETY: each call writes one handle.
    unsafe {
        call!(api, api.own.cuDeviceGet, &mut device, ordinal as c_int)?;
        call!(api, api.own.cuDevicePrimaryCtxRetain, &mut context, device)?;
    }
    let cuda = Cuda { api, context };
    let attribute = |attribute| cuda.attribute(device, attribute);
    let target =
        Target::Nvidia(attribute(api::CAPABILITY_MAJOR)? * 10 + attribute(api::CAPABILITY_MINOR)?);
    let properties = Properties {
        kind: DeviceKind::Cuda,
        ordinal,
        model: cuda.model(device)?,
        arch: target.to_string(),
        memory_bytes: cuda.memory()?.1,
        compute_units: attribute(api::MULTIPROCESSORS)?,
        wave_size: attribute(api::WARP_SIZE)?,
        max_workgroup_size: attribute(api::MAX_THREADS_PER_BLOCK)?,
        max_block: cuda.axes(device, api::MAX_BLOCK_X)?,
        max_grid: cuda.axes(device, api::MAX_GRID_X)?,
        max_shared_bytes: attribute(api::MAX_SHARED_PER_BLOCK)?
            .max(attribute(api::MAX_SHARED_PER_BLOCK_OPTIN)?),
        max_stack_bytes: api::MAX_STACK_BYTES,
        cooperative_launch: attribute(api::COOPERATIVE_LAUNCH)? != 0,
        // Without this, the host crashes if it touches managed memory while any kernel runs.
        managed_memory: attribute(api::CONCURRENT_MANAGED_ACCESS)? != 0,
    };
    Ok(Driver::new(cuda, properties, target))
}

fn side(
    Side {
        address,
        on_host,
        pitch,
    }: Side,
) -> Copy2DSide {
    let (memory_type, host, device) = match on_host {
        true => (api::MEMORY_HOST, address as usize, 0),
        false => (api::MEMORY_DEVICE, 0, address),
    };
    Copy2DSide {
        memory_type,
        host,
        device,
        pitch,
        ..Copy2DSide::default()
    }
}

impl Vendor for Cuda {
    const PINNED_FLAGS: c_uint = HOST_PORTABLE_MAPPED;
    const PACKED_ARGUMENTS: bool = false;
    const CAPABILITIES: Capabilities = Capabilities {
        survives_faults: false,
        free_delay: Duration::ZERO,
        overcommits_managed_memory: true,
        counts_instructions: false,
        has_null_stream: true,
        // The driver saves registers in calls, which PTX does not show. The GPU stops a kernel that needs more.
        hidden_stack_bytes: Some(1024),
    };

    fn common(&self) -> &'static Common {
        &self.api.common
    }

    fn failure(&self, call: &'static str, code: Status) -> Error {
        self.api.failure(call, code)
    }

    #[inline]
    fn bind_inside(&self, inside: &Inside) -> Result<()> {
        let own = &self.api.own;
        let mut current = 0;
        // SAFETY: the first call writes one handle, and the context is never released.
        unsafe {
            call!(inside = inside, self, own.cuCtxGetCurrent, &mut current)?;
            if current == self.context {
                return Ok(());
            }
            call!(inside = inside, self, own.cuCtxSetCurrent, self.context)
        }
    }

    unsafe fn copy(&self, stream: RawStream, transfer: &Transfer) -> Result<()> {
        let (
            &Transfer {
                to,
                from,
                width,
                rows,
            },
            own,
        ) = (transfer, &self.api.own);
        if rows > 1 {
            let copy = Copy2D {
                from: side(from),
                to: side(to),
                width_bytes: width,
                height: rows,
            };
            // SAFETY: the caller vouches for the stream and the memory.
            return unsafe { call!(self, own.cuMemcpy2DAsync_v2, &copy, stream) };
        }
        let copy = match (from.on_host, to.on_host) {
            (true, true) => own.cuMemcpyAsync,
            (true, false) => own.cuMemcpyHtoDAsync_v2,
            (false, true) => own.cuMemcpyDtoHAsync_v2,
            (false, false) => own.cuMemcpyDtoDAsync_v2,
        };
        // SAFETY: as above.
        unsafe { call!(self, copy, to.address, from.address, width, stream) }
    }

    unsafe fn copy_peer(&self, stream: RawStream, peer: &Self, transfer: &Transfer) -> Result<()> {
        let &Transfer {
            to, from, width, ..
        } = transfer;
        // SAFETY: the caller vouches for the stream and the memory.
        unsafe {
            call!(
                self,
                self.api.own.cuMemcpyPeerAsync,
                to.address,
                self.context,
                from.address,
                peer.context,
                width,
                stream
            )
        }
    }

    unsafe fn load_module(&self, image: &[u8]) -> Result<RawModule> {
        let (ptx, mut log) = ([image, b"\0"].concat(), vec![0u8; 8192]);
        let mut options = [api::JIT_ERROR_LOG_BUFFER, api::JIT_ERROR_LOG_BUFFER_BYTES];
        let mut values = [log.as_mut_ptr().expose_provenance(), log.len()];
        let (load, mut module) = (self.api.own.cuModuleLoadDataEx, RawModule::default());
        // SAFETY: the text ends in a zero, and the log is as long as its option says.
        let loaded = unsafe {
            call!(
                self,
                load,
                &mut module,
                ptx.as_ptr(),
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr()
            )
        };
        match (loaded, text(&log)) {
            (Err(error), log) if !log.is_empty() => {
                Err(Error::bad_code(format_args!("{error}:\n{log}")))
            }
            (loaded, _) => loaded.map(|()| module),
        }
    }

    unsafe fn allow_shared(&self, function: RawFunction, bytes: u32) -> Result<()> {
        let set = self.api.own.cuFuncSetAttribute;
        // SAFETY: the caller vouches for the function.
        unsafe {
            call!(
                self,
                set,
                function,
                api::FUNCTION_MAX_DYNAMIC_SHARED,
                bytes as c_int
            )
        }
    }
}
