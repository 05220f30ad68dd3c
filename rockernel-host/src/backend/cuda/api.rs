//! What is used of `cuda.h`, by the versioned names that the driver exports since CUDA 11.

use std::ffi::{c_char, c_int, c_uint};
use std::ptr::null;

use crate::backend::driver::api::{Call, Common, Status, Symbols, common, failure, table};
use crate::backend::{RawFunction, RawModule, RawStream};
use crate::{Error, Result};

/// What the toolkit's link-time stand-in for the driver answers.
pub(super) const STUB_LIBRARY: Status = 34;
pub(super) const MAX_STACK_BYTES: u32 = 511 << 10;

pub(super) const MAX_THREADS_PER_BLOCK: c_int = 1;
pub(super) const MAX_BLOCK_X: c_int = 2;
pub(super) const MAX_GRID_X: c_int = 5;
pub(super) const MAX_SHARED_PER_BLOCK: c_int = 8;
pub(super) const WARP_SIZE: c_int = 10;
pub(super) const MULTIPROCESSORS: c_int = 16;
pub(super) const CAPABILITY_MAJOR: c_int = 75;
pub(super) const CAPABILITY_MINOR: c_int = 76;
pub(super) const CONCURRENT_MANAGED_ACCESS: c_int = 89;
pub(super) const COOPERATIVE_LAUNCH: c_int = 95;
pub(super) const MAX_SHARED_PER_BLOCK_OPTIN: c_int = 97;

pub(super) const FUNCTION_MAX_DYNAMIC_SHARED: c_int = 8;
pub(super) const JIT_ERROR_LOG_BUFFER: c_int = 5;
pub(super) const JIT_ERROR_LOG_BUFFER_BYTES: c_int = 6;

pub(super) const MEMORY_HOST: c_uint = 1;
pub(super) const MEMORY_DEVICE: c_uint = 2;

/// Either half of a `CUDA_MEMCPY2D`.
#[derive(Default)]
#[repr(C)]
pub(super) struct Copy2DSide {
    pub x_bytes: usize,
    pub y: usize,
    pub memory_type: c_uint,
    pub host: usize,
    pub device: u64,
    pub array: usize,
    pub pitch: usize,
}

/// `CUDA_MEMCPY2D`.
#[repr(C)]
pub(super) struct Copy2D {
    pub from: Copy2DSide,
    pub to: Copy2DSide,
    pub width_bytes: usize,
    pub height: usize,
}

table! {
    /// What only CUDA has. A context is a `usize`.
    load Own {
        cuInit(c_uint);
        cuDeviceGetCount(*mut c_int);
        cuDeviceGet(*mut c_int, c_int);
        cuDevicePrimaryCtxRetain(*mut usize, c_int);
        cuCtxGetCurrent(*mut usize);
        cuCtxSetCurrent(usize);
        cuMemcpyAsync(u64, u64, usize, RawStream);
        cuMemcpyHtoDAsync_v2(u64, u64, usize, RawStream);
        cuMemcpyDtoHAsync_v2(u64, u64, usize, RawStream);
        cuMemcpyDtoDAsync_v2(u64, u64, usize, RawStream);
        cuMemcpy2DAsync_v2(*const Copy2D, RawStream);
        cuMemcpyPeerAsync(u64, usize, u64, usize, usize, RawStream);
        cuModuleLoadDataEx(*mut RawModule, *const u8, c_uint, *mut c_int, *mut usize);
        cuFuncSetAttribute(RawFunction, c_int, c_int);
    }
    optional {}
}

/// The loaded driver.
pub(super) struct Api {
    pub common: Common,
    pub own: Own,
    error_name: Call<unsafe extern "C" fn(Status, *mut *const c_char) -> Status>,
}

pub(super) fn open() -> Result<Symbols> {
    let file = if cfg!(windows) {
        "nvcuda.dll"
    } else {
        "libcuda.so.1"
    };
    let remedy = "install NVIDIA's driver (release 520 or later)";
    Symbols::open("NVIDIA's driver library, libcuda", &[file.into()], remedy)
}

impl Api {
    pub fn load(symbols: Symbols) -> Result<Self> {
        let common = common! {
            symbols;
            device_name = cuDeviceGetName,
            device_attribute = cuDeviceGetAttribute,
            memory_info = cuMemGetInfo_v2,
            allocate = cuMemAlloc_v2,
            allocate_managed = cuMemAllocManaged,
            allocate_host = cuMemHostAlloc,
            free = cuMemFree_v2,
            free_host = cuMemFreeHost,
            register = cuMemHostRegister_v2,
            unregister = cuMemHostUnregister,
            mapped_address = cuMemHostGetDevicePointer_v2,
            fill_bytes = cuMemsetD8Async,
            fill_words = cuMemsetD32Async,
            priority_range = cuCtxGetStreamPriorityRange,
            create_stream = cuStreamCreateWithPriority,
            destroy_stream = cuStreamDestroy_v2,
            wait_stream = cuStreamSynchronize,
            query_stream = cuStreamQuery,
            follow_event = cuStreamWaitEvent,
            add_callback = cuStreamAddCallback,
            create_event = cuEventCreate,
            record_event = cuEventRecord,
            destroy_event = cuEventDestroy_v2,
            wait_event = cuEventSynchronize,
            query_event = cuEventQuery,
            elapsed = cuEventElapsedTime,
            begin_capture = cuStreamBeginCapture_v2,
            end_capture = cuStreamEndCapture,
            instantiate = cuGraphInstantiate_v2,
            destroy_template = cuGraphDestroy,
            launch_graph = cuGraphLaunch,
            destroy_graph = cuGraphExecDestroy,
            unload_module = cuModuleUnload,
            function = cuModuleGetFunction,
            global = cuModuleGetGlobal_v2,
            function_attribute = cuFuncGetAttribute,
            occupancy = cuOccupancyMaxActiveBlocksPerMultiprocessor,
            launch = cuLaunchKernel,
            [optional] {
                get_limit = cuCtxGetLimit,
                set_limit = cuCtxSetLimit,
                launch_cooperative = cuLaunchCooperativeKernel,
            }
        };
        // SAFETY: it is declared as `CUresult cuGetErrorName(CUresult, const char**)`.
        let error_name = unsafe { symbols.get("cuGetErrorName") }?;
        let own = Own::load(symbols)?;
        Ok(Self {
            common,
            own,
            error_name,
        })
    }

    pub fn failure(&self, call: &'static str, code: Status) -> Error {
        let mut name = null();
        // SAFETY: it writes a static C string, or null for a code that it does not know.
        unsafe {
            (self.error_name.function)(code, &mut name);
            failure(call, code, name)
        }
    }
}
