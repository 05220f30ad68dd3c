//! The calls that HIP and the CUDA driver declare alike, and the loading of either library.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

use libloading::Library;

use crate::backend::{RawEvent, RawFunction, RawGraph, RawModule, RawStream};
use crate::{Error, Result};

/// A `hipError_t` or `CUresult`. The codes that are named here are the same in both.
pub(crate) type Status = c_int;

pub(crate) const SUCCESS: Status = 0;
pub(crate) const OUT_OF_MEMORY: Status = 2;
pub(crate) const NO_DEVICE: Status = 100;
pub(crate) const NOT_READY: Status = 600;

pub(crate) const STREAM_NON_BLOCKING: c_uint = 1;
pub(crate) const EVENT_DISABLE_TIMING: c_uint = 2;
pub(crate) const ATTACH_GLOBAL: c_uint = 1;
/// For allocating and registering host memory alike.
pub(crate) const HOST_PORTABLE_MAPPED: c_uint = 1 | 2;
/// Capturing forbids nothing on other streams.
pub(crate) const CAPTURE_RELAXED: c_int = 2;
pub(crate) const LIMIT_STACK_SIZE: c_int = 0;

pub(crate) const FUNCTION_MAX_THREADS: c_int = 0;
pub(crate) const FUNCTION_SHARED_BYTES: c_int = 1;
pub(crate) const FUNCTION_LOCAL_BYTES: c_int = 3;
pub(crate) const FUNCTION_REGISTERS: c_int = 4;

/// A function of a library, with its name for error messages.
#[derive(Clone, Copy)]
pub(crate) struct Call<F> {
    pub name: &'static str,
    pub function: F,
}

/// A vendor's library, which is never unloaded.
#[derive(Clone, Copy)]
pub(crate) struct Symbols {
    library: &'static Library,
    name: &'static str,
    remedy: &'static str,
}

impl Symbols {
    pub fn new(library: Library, name: &'static str, remedy: &'static str) -> Self {
        let library = Box::leak(Box::new(library));
        Self {
            library,
            name,
            remedy,
        }
    }

    /// Loads the first of `paths` that loads.
    pub fn open(name: &'static str, paths: &[String], remedy: &'static str) -> Result<Self> {
        let mut reason = format!("looked for {}", paths.join(", "));
        for path in paths {
            // SAFETY: the initialisers of the vendors' libraries ask nothing of the caller.
            match unsafe { Library::new(path.as_str()) } {
                Ok(library) => return Ok(Self::new(library, name, remedy)),
                Err(error) => {
                    let cause = std::error::Error::source(&error);
                    let cause = cause.map_or_else(|| error.to_string(), ToString::to_string);
                    // A library that is there and lacks a dependency is worth a word.
                    if !cause.starts_with(&format!("{path}: cannot open")) {
                        reason += &format!(" ({cause})");
                    }
                }
            }
        }
        Err(Error::Library {
            library: name,
            reason,
            remedy: remedy.into(),
        })
    }

    /// # Safety
    ///
    /// `F` must be the type of the function `name`.
    pub unsafe fn get<F: Copy>(&self, name: &'static str) -> Result<Call<F>> {
        // SAFETY: the caller vouches for the type, and the library stays loaded.
        match unsafe { self.library.get::<F>(name) } {
            Ok(function) => Ok(Call {
                name,
                function: *function,
            }),
            Err(_) => Err(Error::Library {
                library: self.name,
                reason: format!("it is too old to have {name}"),
                remedy: self.remedy.into(),
            }),
        }
    }
}

/// Declares a table of functions that return a [`Status`].
///
/// A function after `optional` may be missing, and its field holds the error that says so.
macro_rules! table {
    ($(#[$doc:meta])* $table:ident { $($name:ident($($argument:ty),* $(,)?);)* }
     optional { $($optional:ident($($optional_argument:ty),* $(,)?);)* }) => {
        $(#[$doc])*
        #[allow(non_snake_case, clippy::type_complexity, reason = "the library's own declarations")]
        pub(crate) struct $table {
            $(pub $name: Call<unsafe extern "C" fn($($argument),*) -> Status>,)*
            $(pub $optional: Result<Call<unsafe extern "C" fn($($optional_argument),*) -> Status>>,)*
        }
    };
    ($(#[$doc:meta])* load $table:ident { $($name:ident $arguments:tt;)* }
     optional { $($optional:ident $optional_arguments:tt;)* }) => {
        table!($(#[$doc])* $table { $($name $arguments;)* } optional { $($optional $optional_arguments;)* });

        impl $table {
            pub fn load(symbols: Symbols) -> Result<Self> {
                // SAFETY: each field is declared as the vendor's header declares its namesake.
                unsafe {
                    Ok(Self {
                        $($name: symbols.get(stringify!($name))?,)*
                        $($optional: symbols.get(stringify!($optional)),)*
                    })
                }
            }
        }
    };
}

/// Fills [`Common`] from a vendor's names.
macro_rules! common {
    ($symbols:expr; $($field:ident = $name:ident,)* [optional] { $($optional:ident = $symbol:ident,)* }) => {
        // SAFETY: the vendor's header declares each function as `Common` declares its field.
        unsafe {
            Common {
                $($field: $symbols.get(stringify!($name))?,)*
                $($optional: $symbols.get(stringify!($symbol)),)*
            }
        }
    };
}

pub(crate) use {common, table};

/// What a stream calls back.
pub(crate) type StreamCallback = unsafe extern "C" fn(RawStream, Status, *mut c_void);

table! {
    /// What both libraries have. A device address is 64 bits, as a pointer or as an integer.
    Common {
        device_name(*mut c_char, c_int, c_int);
        device_attribute(*mut c_int, c_int, c_int);
        memory_info(*mut usize, *mut usize);
        allocate(*mut u64, usize);
        allocate_managed(*mut u64, usize, c_uint);
        allocate_host(*mut usize, usize, c_uint);
        free(u64);
        free_host(usize);
        register(usize, usize, c_uint);
        unregister(usize);
        mapped_address(*mut u64, usize, c_uint);
        fill_bytes(u64, u8, usize, RawStream);
        fill_words(u64, u32, usize, RawStream);
        priority_range(*mut c_int, *mut c_int);
        create_stream(*mut RawStream, c_uint, c_int);
        destroy_stream(RawStream);
        wait_stream(RawStream);
        query_stream(RawStream);
        follow_event(RawStream, RawEvent, c_uint);
        add_callback(RawStream, StreamCallback, *mut c_void, c_uint);
        create_event(*mut RawEvent, c_uint);
        record_event(RawEvent, RawStream);
        destroy_event(RawEvent);
        wait_event(RawEvent);
        query_event(RawEvent);
        elapsed(*mut f32, RawEvent, RawEvent);
        begin_capture(RawStream, c_int);
        end_capture(RawStream, *mut usize);
        instantiate(*mut RawGraph, usize, *mut usize, *mut c_char, usize);
        destroy_template(usize);
        launch_graph(RawGraph, RawStream);
        destroy_graph(RawGraph);
        unload_module(RawModule);
        function(*mut RawFunction, RawModule, *const c_char);
        global(*mut u64, *mut usize, RawModule, *const c_char);
        function_attribute(*mut c_int, c_int, RawFunction);
        occupancy(*mut c_int, RawFunction, c_int, usize);
        launch(
            RawFunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, RawStream,
            *const *const u8, *const usize,
        );
    }
    optional {
        get_limit(*mut usize, c_int);
        set_limit(c_int, usize);
        launch_cooperative(
            RawFunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, RawStream,
            *const *const u8,
        );
    }
}

/// The error for a call that returned `code`, whose name the library gave as `name`.
///
/// # Safety
///
/// `name` must be null or a C string.
#[cold]
pub(crate) unsafe fn failure(call: &'static str, code: Status, name: *const c_char) -> Error {
    let name: String = match name.is_null() {
        true => "an unknown error".into(),
        // SAFETY: the caller vouches for it.
        false => unsafe { CStr::from_ptr(name) }.to_string_lossy().into(),
    };
    let remedy = match code {
        OUT_OF_MEMORY => "drop some buffers, or stop other programs that use the GPU",
        3 | 35 | 803 | 804 => "install a driver and a library that match, and restart the machine",
        209 | 218 | 222 => {
            "build the kernels for this GPU with ROCKERNEL_ARCHS, or update the driver"
        }
        701 => "launch smaller workgroups",
        700 | 702 | 710 | 714..=719 => {
            let report = format!(
                "a kernel faulted with {name} ({code}), and the GPU is lost to this process; run the \
                 program with ROCKERNEL_DEVICE=emu:gfx1100 to find the fault"
            );
            return Error::Fault { report };
        }
        900..=909 => {
            "while a graph is captured, use its stream for launches, copies and fills only"
        }
        _ => "check the driver's installation and the kernel log",
    };
    Error::Driver {
        call,
        code,
        name,
        remedy: remedy.into(),
    }
}

/// Calls a function of a table and turns its status into a `Result`, by `$api.failure`. It passes the gate
/// first, unless it is given the proof that the caller has.
macro_rules! call {
    (inside = $inside:expr, $api:expr, $call:expr, $($argument:expr),* $(,)?) => {{
        let _: &$crate::backend::gate::Inside = $inside;
        let call = $call;
        match (call.function)($($argument),*) {
            $crate::backend::driver::api::SUCCESS => Ok(()),
            code => Err($api.failure(call.name, code)),
        }
    }};
    ($api:expr, $call:expr, $($argument:expr),* $(,)?) => {
        match $crate::backend::gate::enter() {
            Ok(inside) => $crate::backend::driver::api::call!(inside = &inside, $api, $call, $($argument),*),
            Err(error) => Err(error),
        }
    };
}

pub(crate) use call;
