//! The driver with nothing in between. HIP and CUDA give these calls the same signatures.

use std::ffi::{c_int, c_void};

use anyhow::{Context, Result, bail, ensure};
use libloading::Library;
use rockernel::{Device, DeviceKind};

pub type Handle = *mut c_void;

/// `(to, from, bytes, stream)`.
pub type Copy = unsafe extern "C" fn(*mut u32, *const u32, usize, Handle) -> c_int;
pub type Synchronize = unsafe extern "C" fn(Handle) -> c_int;

pub struct Driver {
    library: Library,
    is_hip: bool,
}

impl Driver {
    /// The very library that rockernel loaded for `gpu`.
    pub fn of(gpu: &Device) -> Result<Self> {
        let (name, is_hip) = match gpu.properties().kind {
            DeviceKind::Hip => ("/libamdhip64.so", true),
            DeviceKind::Cuda => ("/libcuda.so", false),
            _ => bail!("{gpu} has no driver to compare with: run this on a machine with a GPU"),
        };
        let maps = std::fs::read_to_string("/proc/self/maps")?;
        let mut paths = maps.lines().filter_map(|line| line.get(line.find('/')?..));
        let path = paths.find(|path| path.contains(name));
        // SAFETY: it is loaded already, so no initialiser runs.
        let library = unsafe { Library::new(path.context("the driver is not loaded")?) }?;
        Ok(Self { library, is_hip })
    }

    /// # Safety
    ///
    /// `F` must be the function's type, and be used only while the device is open.
    pub unsafe fn function<F: Clone>(&self, hip: &str, cuda: &str) -> Result<F> {
        let name = if self.is_hip { hip } else { cuda };
        // SAFETY: the caller's word.
        Ok(F::clone(&*unsafe { self.library.get::<F>(name) }?))
    }
}

pub fn check(status: c_int) -> Result<()> {
    ensure!(status == 0, "the driver failed with status {status}");
    Ok(())
}

/// A kernel, and the driver's call that launches one.
pub struct Function {
    pub handle: Handle,
    #[rustfmt::skip]
    pub launch: unsafe extern "C" fn(
        Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *const *const c_void, Handle,
    ) -> c_int,
}

impl Function {
    /// # Safety
    ///
    /// The device must be current, and the kernel sound on these sizes and on the values at `places`.
    #[inline]
    pub unsafe fn launch(
        &self,
        stream: Handle,
        [gx, gy, gz]: [u32; 3],
        [bx, by, bz]: [u32; 3],
        places: &[*const c_void],
    ) -> Result<()> {
        let (places, extra) = (places.as_ptr(), std::ptr::null_mut());
        // SAFETY: the caller's word.
        check(unsafe {
            (self.launch)(
                self.handle,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                0,
                stream,
                places,
                extra,
            )
        })
    }
}
