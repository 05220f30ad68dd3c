//! What is used of `hip_runtime_api.h`, for HIP 5, 6 and 7. Enums are plain integers.

use std::ffi::{c_char, c_int, c_uint};
use std::sync::OnceLock;

use super::handlers::HandlerThread;
use crate::backend::driver::api::{Call, Common, Status, Symbols, common, failure, table};
use crate::backend::{RawModule, RawStream};
use crate::{Error, Result};

const LIBRARY: &str = "AMD's HIP library, libamdhip64";
const REMEDY: &str = "install ROCm's HIP runtime (version 6 or 7), or set ROCM_PATH to where it is";

/// What HIP before 6.3 answers when there is no GPU.
pub(super) const INVALID_DEVICE: Status = 101;
pub(super) const HOST_COHERENT: c_uint = 0x4000_0000;
/// HIP caps a larger stack limit without a word.
pub(super) const MAX_STACK_BYTES: u32 = 16 << 10;

pub(super) const COPY_HOST_TO_HOST: c_int = 0;
pub(super) const COPY_HOST_TO_DEVICE: c_int = 1;
pub(super) const COPY_DEVICE_TO_HOST: c_int = 2;
pub(super) const COPY_DEVICE_TO_DEVICE: c_int = 3;

pub(super) const COOPERATIVE_LAUNCH: c_int = 10;
pub(super) const MAX_BLOCK_X: c_int = 26;
pub(super) const MAX_GRID_X: c_int = 29;
pub(super) const MAX_THREADS_PER_BLOCK: c_int = 56;
pub(super) const MULTIPROCESSORS: c_int = 63;
pub(super) const MAX_SHARED_PER_BLOCK: c_int = 74;
pub(super) const WARP_SIZE: c_int = 87;

/// Room for any release's `hipDeviceProp_t`.
#[repr(C, align(16))]
pub(super) struct DeviceProp(pub [u8; 4096]);

/// Where `gcnArchName` is in `hipDeviceProp_tR0600`.
pub(super) const ARCH_NAME_SINCE_6: usize = 1160;
/// Where it is in HIP 5's `hipDeviceProp_t`.
pub(super) const ARCH_NAME_IN_5: usize = 396;

table! {
    /// What only HIP has.
    load Own {
        hipInit(c_uint);
        hipGetDeviceCount(*mut c_int);
        hipSetDevice(c_int);
        hipDeviceSynchronize();
        hipMemcpyAsync(u64, u64, usize, c_int, RawStream);
        hipMemcpy2DAsync(u64, usize, u64, usize, usize, usize, c_int, RawStream);
        hipMemcpyPeerAsync(u64, c_int, u64, c_int, usize, RawStream);
        hipModuleLoadData(*mut RawModule, *const u8);
    }
    optional {
        hipGetDevicePropertiesR0600(*mut DeviceProp, c_int);
        hipGetDeviceProperties(*mut DeviceProp, c_int);
    }
}

/// The loaded library.
pub(super) struct Api {
    pub common: Common,
    pub own: Own,
    error_name: Call<unsafe extern "C" fn(Status) -> *const c_char>,
    symbols: Symbols,
    handler_thread: OnceLock<Option<HandlerThread>>,
}

#[cfg(not(feature = "link-hip"))]
pub(super) fn open() -> Result<Symbols> {
    let rocm = std::env::var("ROCM_PATH")
        .ok()
        .filter(|path| !path.is_empty());
    let folders = rocm.map(|path| format!("{path}/lib/")).into_iter();
    let folders = folders.chain(["".into(), "/opt/rocm/lib/".into()]);
    let names = |folder| [7, 6, 5].map(|major| format!("{folder}libamdhip64.so.{major}"));
    Symbols::open(
        LIBRARY,
        &folders.flat_map(names).collect::<Vec<_>>(),
        REMEDY,
    )
}

/// The linked library. Its functions are still called as they are declared here: the bindings' Rust
/// enums cannot hold the values of later releases.
#[cfg(feature = "link-hip")]
#[allow(
    clippy::unnecessary_wraps,
    reason = "the same signature as without the feature"
)]
pub(super) fn open() -> Result<Symbols> {
    // A linker drops a library to which nothing refers.
    std::hint::black_box(hip_runtime_sys::hipInit as *const ());
    let program = libloading::os::unix::Library::this();
    Ok(Symbols::new(program.into(), LIBRARY, REMEDY))
}

impl Api {
    pub fn load(symbols: Symbols) -> Result<Self> {
        let common = common! {
            symbols;
            device_name = hipDeviceGetName,
            device_attribute = hipDeviceGetAttribute,
            memory_info = hipMemGetInfo,
            allocate = hipMalloc,
            allocate_managed = hipMallocManaged,
            allocate_host = hipHostMalloc,
            free = hipFree,
            free_host = hipHostFree,
            register = hipHostRegister,
            unregister = hipHostUnregister,
            mapped_address = hipHostGetDevicePointer,
            fill_bytes = hipMemsetD8Async,
            fill_words = hipMemsetD32Async,
            priority_range = hipDeviceGetStreamPriorityRange,
            create_stream = hipStreamCreateWithPriority,
            destroy_stream = hipStreamDestroy,
            wait_stream = hipStreamSynchronize,
            query_stream = hipStreamQuery,
            follow_event = hipStreamWaitEvent,
            add_callback = hipStreamAddCallback,
            create_event = hipEventCreateWithFlags,
            record_event = hipEventRecord,
            destroy_event = hipEventDestroy,
            wait_event = hipEventSynchronize,
            query_event = hipEventQuery,
            elapsed = hipEventElapsedTime,
            begin_capture = hipStreamBeginCapture,
            end_capture = hipStreamEndCapture,
            instantiate = hipGraphInstantiate,
            destroy_template = hipGraphDestroy,
            launch_graph = hipGraphLaunch,
            destroy_graph = hipGraphExecDestroy,
            unload_module = hipModuleUnload,
            function = hipModuleGetFunction,
            global = hipModuleGetGlobal,
            function_attribute = hipFuncGetAttribute,
            occupancy = hipModuleOccupancyMaxActiveBlocksPerMultiprocessor,
            launch = hipModuleLaunchKernel,
            [optional] {
                get_limit = hipDeviceGetLimit,
                set_limit = hipDeviceSetLimit,
                launch_cooperative = hipModuleLaunchCooperativeKernel,
            }
        };
        // SAFETY: it is declared as `const char* hipGetErrorName(hipError_t)`.
        let error_name = unsafe { symbols.get("hipGetErrorName") }?;
        let own = Own::load(symbols)?;
        Ok(Self {
            common,
            own,
            error_name,
            symbols,
            handler_thread: OnceLock::new(),
        })
    }

    /// HIP must have been initialised.
    pub fn handler_thread(&self) -> Option<HandlerThread> {
        *self
            .handler_thread
            .get_or_init(|| HandlerThread::find(self.symbols))
    }

    pub fn failure(&self, call: &'static str, code: Status) -> Error {
        // SAFETY: it takes any code, and returns a static C string.
        unsafe { failure(call, code, (self.error_name.function)(code)) }
    }
}
