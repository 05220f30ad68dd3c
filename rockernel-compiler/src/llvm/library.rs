//! Loads libLLVM, and says which version it is.

use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use libloading::Library;

use super::sys::*;
use super::{options, process};
use crate::error::{Error, Result};

/// A major version of LLVM that the compiler works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Version {
    /// LLVM 22.
    Llvm22 = 22,
    /// LLVM 23.
    Llvm23 = 23,
}

impl Version {
    /// Every version, oldest first.
    pub const ALL: [Self; 2] = [Self::Llvm22, Self::Llvm23];

    /// The version with this major number, if the compiler knows it.
    pub fn from_major(major: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.major() == major)
    }

    /// The major number, such as 22.
    pub fn major(self) -> u32 {
        self as u32
    }

    /// Whether AMD's back end keeps the symbols for an exported function's resources, such as
    /// `NAME.private_seg_size`, out of the object file too. It always does so for an internal function.
    pub(crate) fn hides_all_resource_symbols(self) -> bool {
        self >= Self::Llvm23
    }
}

/// The library of this process, which is never unloaded.
struct Loaded {
    path: PathBuf,
    version: Version,
    _library: Library,
}

static LOADED: OnceLock<Loaded> = OnceLock::new();

/// Loads the library at `path`, and gives it the command-line options that `options` chooses for its version.
///
/// A process has one LLVM with one set of options, so a later call only checks that it names the same library.
pub(crate) fn load(
    path: &Path,
    options: impl FnOnce(Version) -> Vec<&'static CStr>,
) -> Result<Version> {
    static LOADING: Mutex<()> = Mutex::new(());
    let _alone = LOADING.lock().unwrap_or_else(PoisonError::into_inner);
    let unusable = |reason: String| Error::Library {
        path: path.to_owned(),
        reason,
    };
    if let Some(loaded) = LOADED.get() {
        return match loaded.path == path {
            true => Ok(loaded.version),
            false => Err(unusable(format!(
                "this process has already loaded {}",
                loaded.path.display()
            ))),
        };
    }

    // SAFETY: the path is that of a libLLVM, whose initialisers only register its options and passes.
    let library = unsafe { Library::new(path) }.map_err(|error| unusable(reason(&error)))?;
    let major = major_version(&library).map_err(|error| unusable(reason(&error)))?;
    let Some(version) = Version::from_major(major) else {
        let [oldest, .., newest] = Version::ALL.map(Version::major);
        return Err(unusable(format!(
            "it is LLVM {major}, and rockernel works on LLVM {oldest} to {newest}"
        )));
    };
    process::tune_allocator();
    // SAFETY: the library is of a version that has these signatures, and it stays loaded. No handle exists before
    // `LOADED` is set, so no other thread is in LLVM.
    unsafe {
        bind(&library).map_err(|error| unusable(reason(&error)))?;
        register_back_ends();
        options::set(options::usual(version).chain(options(version)));
    }
    LOADED.get_or_init(|| Loaded {
        path: path.to_owned(),
        version,
        _library: library,
    });
    Ok(version)
}

/// The version of the library. Every way into LLVM starts with this, so none runs before [`load`] has.
pub(crate) fn version() -> Version {
    LOADED.get().expect("LLVM is loaded first").version
}

/// What the system's loader said.
fn reason(error: &libloading::Error) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string)
}

fn major_version(library: &Library) -> std::result::Result<u32, libloading::Error> {
    type GetVersion = unsafe extern "C" fn(*mut u32, *mut u32, *mut u32);
    let mut major = 0;
    // SAFETY: the function has had this signature since LLVM 16, and skips a number whose pointer is null.
    unsafe {
        let get = library.get::<GetVersion>("LLVMGetVersion")?;
        get(&raw mut major, std::ptr::null_mut(), std::ptr::null_mut());
    }
    Ok(major)
}

/// # Safety
///
/// The functions must be bound, and no other thread may be in LLVM.
unsafe fn register_back_ends() {
    // SAFETY: the caller's word.
    unsafe {
        LLVMInitializeAMDGPUTargetInfo();
        LLVMInitializeAMDGPUTarget();
        LLVMInitializeAMDGPUTargetMC();
        LLVMInitializeAMDGPUAsmPrinter();
        LLVMInitializeAMDGPUAsmParser();
        LLVMInitializeNVPTXTargetInfo();
        LLVMInitializeNVPTXTarget();
        LLVMInitializeNVPTXTargetMC();
        LLVMInitializeNVPTXAsmPrinter();
    }
}
