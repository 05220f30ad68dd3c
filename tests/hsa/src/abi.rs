//! Status codes, and the shapes in which C passes arguments.

use std::ffi::{CStr, c_char, c_void};
use std::num::NonZeroU32;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// As `Result<()>` this is `hsa_status_t`: the language lays `Ok(())` out as zero.
pub type Result<T = ()> = std::result::Result<T, Status>;

/// Any `hsa_status_t` but success.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(NonZeroU32);

macro_rules! statuses {
    ($($name:ident = $number:literal,)*) => {
        impl Status {
            $(pub const $name: Self = Self(NonZeroU32::new($number).unwrap());)*

            fn name(self) -> Option<&'static str> {
                match self.0.get() {
                    $($number => Some(concat!("HSA_STATUS_", stringify!($name), "\0")),)*
                    _ => None,
                }
            }
        }
    };
}

statuses! {
    INVALID_MEMORY_POOL = 40,
    ILLEGAL_INSTRUCTION = 42,
    ERROR = 0x1000,
    INVALID_ARGUMENT = 0x1001,
    INVALID_ALLOCATION = 0x1003,
    INVALID_AGENT = 0x1004,
    INVALID_SIGNAL = 0x1006,
    INVALID_QUEUE = 0x1007,
    OUT_OF_RESOURCES = 0x1008,
    INVALID_PACKET_FORMAT = 0x1009,
    NOT_INITIALIZED = 0x100b,
    INCOMPATIBLE_ARGUMENTS = 0x100d,
    INVALID_ISA = 0x100f,
    INVALID_CODE_OBJECT = 0x1010,
    INVALID_EXECUTABLE = 0x1011,
    FROZEN_EXECUTABLE = 0x1012,
    INVALID_SYMBOL_NAME = 0x1013,
    VARIABLE_ALREADY_DEFINED = 0x1014,
    EXCEPTION = 0x1016,
    INVALID_EXECUTABLE_SYMBOL = 0x1019,
    INVALID_CODE_OBJECT_READER = 0x1021,
}

#[unsafe(no_mangle)]
extern "C" fn hsa_status_string(status: Result, text: Out) -> Result {
    let name = status
        .err()
        .map_or(Some("HSA_STATUS_SUCCESS\0"), Status::name);
    text.put(name.ok_or(Status::INVALID_ARGUMENT)?.as_ptr())
}

pub fn require(condition: bool, otherwise: Status) -> Result {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// Where the caller wants an answer. It has room for the type that `hsa.h` names.
#[repr(transparent)]
pub struct Out(*mut c_void);

impl Out {
    pub fn put<T: Copy>(&self, value: T) -> Result {
        self.put_all(&[value])
    }

    pub fn put_all<T: Copy>(&self, values: &[T]) -> Result {
        require(!self.0.is_null(), Status::INVALID_ARGUMENT)?;
        // SAFETY: each caller gives the type that the header names for this answer.
        unsafe {
            self.0
                .copy_from_nonoverlapping(values.as_ptr().cast(), size_of_val(values))
        };
        Ok(())
    }

    /// Fills an array of `length` characters.
    pub fn put_text(&self, text: &str, length: usize) -> Result {
        let mut bytes = text.as_bytes().to_vec();
        bytes.resize(length, 0);
        self.put_all(&bytes)
    }
}

/// An array whose length the caller passes beside it.
#[repr(transparent)]
pub struct List<T>(*const T);

impl<T: Copy> List<T> {
    /// As in ROCR, the array must be null exactly if it is empty.
    pub fn read(&self, length: usize) -> Result<Vec<T>> {
        require(self.0.is_null() == (length == 0), Status::INVALID_ARGUMENT)?;
        if length == 0 {
            return Ok(Vec::new());
        }
        // SAFETY: the length is the one that came with the pointer.
        Ok(unsafe { std::slice::from_raw_parts(self.0, length) }.to_vec())
    }
}

impl List<c_char> {
    pub fn text(&self) -> Result<String> {
        require(!self.0.is_null(), Status::INVALID_ARGUMENT)?;
        // SAFETY: the header says that names end in a zero.
        Ok(unsafe { CStr::from_ptr(self.0) }
            .to_string_lossy()
            .into_owned())
    }
}

/// A function that is called with each of several handles, until it does not answer success.
pub type Visitor<T> = Option<extern "C" fn(T, usize) -> Result>;

pub fn visit<T>(items: impl IntoIterator<Item = T>, visitor: Visitor<T>, data: usize) -> Result {
    let visitor = visitor.ok_or(Status::INVALID_ARGUMENT)?;
    items.into_iter().try_for_each(|item| visitor(item, data))
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends the process, where ROCR would or where its behaviour is undefined.
pub fn fatal(message: impl std::fmt::Display) -> ! {
    eprintln!("HSA stand-in: {message}");
    std::process::abort()
}

/// Starts a thread. A panic on it ends the process, which would otherwise wait for ever.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> std::thread::JoinHandle<()> {
    let work = std::panic::AssertUnwindSafe(work);
    std::thread::Builder::new()
        .name(name.into())
        .spawn(|| std::panic::catch_unwind(work).unwrap_or_else(|_| fatal("a thread panicked")))
        .unwrap_or_else(|error| fatal(error))
}
