//! Builds and launches the C++ kernels that ours are compared with.

use std::ffi::{CString, c_char, c_int, c_void};
use std::path::Path;
use std::process::Command;
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};
use rockernel::{Arg, Device, DeviceKind, ForeignKernel, ForeignModule, Launch, Stream};

use crate::bare::{self, Driver, Handle, check};

/// A file of C++ kernels, and the `prelude.h` that it includes.
#[derive(Clone, Copy)]
pub struct Source {
    pub kernels: &'static str,
    pub prelude: &'static str,
}

/// The twelve reference kernels.
pub const TWELVE: Source = Source {
    kernels: include_str!("../../tests/reference/kernels.cu"),
    prelude: include_str!("../../tests/reference/prelude.h"),
};

/// The clang whose LLVM is that of the pinned rustc.
pub const CLANG: &str = "clang-22";

/// Writes the sources to `folder`, and gives the command that builds `kernels.bin` there.
pub fn command(source: Source, compiler: &str, arch: &str, folder: &Path) -> Result<Command> {
    std::fs::write(folder.join("kernels.cu"), source.kernels)?;
    std::fs::write(folder.join("prelude.h"), source.prelude)?;
    let mut command = Command::new(compiler);
    if arch.starts_with("sm_") {
        command.args(["-cubin", &format!("-arch={arch}")]);
    } else {
        command
            .args(["-x", "hip", "--offload-device-only"])
            .args(["--no-gpu-bundle-output", "-nogpuinc", "-nogpulib"])
            .args(["-fdeclspec", "-std=c++17", "-mcode-object-version=5"])
            .args(["-munsafe-fp-atomics", &format!("--offload-arch={arch}")]);
    }
    command
        .args(["-O3", "kernels.cu", "-o", "kernels.bin"])
        .current_dir(folder);
    Ok(command)
}

/// Runs a command, and gives what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let missing = || format!("cannot run {program}: install it, and put it on the PATH");
    let output = command.output().with_context(missing)?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} failed:\n{complaint}");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// An argument of a C++ kernel.
#[derive(Clone, Copy)]
pub enum Word {
    Pointer(*const c_void),
    Long(u64),
    Short(u32),
}

macro_rules! words {
    ($($(<$T:ident>)? for $ty:ty => |$value:ident| $word:expr;)*) => {$(
        impl$(<$T: rockernel::Bits>)? From<$ty> for Word {
            fn from($value: $ty) -> Self {
                $word
            }
        }
    )*};
}

words! {
    <T> for &rockernel::Buffer<T> => |buffer| Self::Pointer(buffer.as_ptr().cast());
    for usize => |value| Self::Long(value as u64);
    for f64 => |value| Self::Long(value.to_bits());
    for u32 => |value| Self::Short(value);
    for f32 => |value| Self::Short(value.to_bits());
}

/// The reference on one device.
pub struct Reference {
    /// The compiler's name and version.
    pub compiler: String,
    pub image: Vec<u8>,
    stream: Stream,
    module: Module,
}

/// On a GPU rockernel stays out of the peer's way. It also takes PTX only, and nvcc makes machine code.
enum Module {
    Emulated(ForeignModule),
    Bare(Driver, Handle),
}

/// One of the reference's kernels.
pub enum Kernel<'a> {
    Emulated(ForeignKernel),
    Bare(&'a Stream, bare::Function),
}

impl Reference {
    pub fn build(gpu: &Device, source: Source) -> Result<Self> {
        let version = |compiler| output(Command::new(compiler).arg("--version"));
        let (kind, arch) = (gpu.properties().kind, &gpu.properties().arch);
        let compiler = match kind {
            DeviceKind::Cuda => "nvcc",
            DeviceKind::Hip if version("hipcc").is_ok() => "hipcc",
            _ => CLANG,
        };
        let version = version(compiler)?;
        let mut lines = version.lines();
        let version = lines.find(|line| line.contains("version") || line.contains("release"));
        let folder = tempfile::tempdir()?;
        output(&mut command(source, compiler, arch, folder.path())?)?;
        let image = std::fs::read(folder.path().join("kernels.bin"))?;

        let stream = gpu.default_stream()?;
        // SAFETY: the image has no initialisers, and the driver's function has this type.
        let module = unsafe {
            if kind == DeviceKind::Emulator {
                Module::Emulated(gpu.load_module(&image)?)
            } else {
                let (driver, mut module) = (Driver::of(gpu)?, null_mut());
                let load: unsafe extern "C" fn(*mut Handle, *const u8) -> c_int =
                    driver.function("hipModuleLoadData", "cuModuleLoadData")?;
                let load = |_| load(&raw mut module, image.as_ptr());
                check(stream.external().run(load)?)?;
                Module::Bare(driver, module)
            }
        };
        Ok(Self {
            compiler: format!("{compiler} ({})", version.unwrap_or("unknown version")),
            image,
            stream,
            module,
        })
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel<'_>> {
        let (driver, module) = match &self.module {
            Module::Emulated(module) => return Ok(Kernel::Emulated(module.kernel(name)?)),
            Module::Bare(driver, module) => (driver, *module),
        };
        let (name, mut handle) = (CString::new(name)?, null_mut());
        // SAFETY: the driver's functions have these types, and the module is never unloaded.
        let launch = unsafe {
            let find: unsafe extern "C" fn(*mut Handle, Handle, *const c_char) -> c_int =
                driver.function("hipModuleGetFunction", "cuModuleGetFunction")?;
            let find = |_| find(&raw mut handle, module, name.as_ptr());
            check(self.stream.external().run(find)?)?;
            driver.function("hipModuleLaunchKernel", "cuLaunchKernel")?
        };
        Ok(Kernel::Bare(
            &self.stream,
            bare::Function { handle, launch },
        ))
    }
}

impl Word {
    /// Where the value is, for the driver to copy it from.
    pub fn place(&self) -> *const c_void {
        match self {
            Self::Pointer(pointer) => std::ptr::from_ref(pointer).cast(),
            Self::Long(value) => std::ptr::from_ref(value).cast(),
            Self::Short(value) => std::ptr::from_ref(value).cast(),
        }
    }
}

impl Kernel<'_> {
    /// Launches it on the default stream.
    ///
    /// # Safety
    ///
    /// The kernel must be sound on these sizes and arguments, whose buffers must outlive the launch.
    pub unsafe fn launch(&self, grid: [u32; 3], block: [u32; 3], words: &[Word]) -> Result<()> {
        match self {
            Self::Emulated(kernel) => {
                let arguments = words.iter().map(|word| match *word {
                    Word::Pointer(pointer) => Arg::pointer(pointer),
                    Word::Long(value) => Arg::value(value),
                    Word::Short(value) => Arg::value(value),
                });
                let arguments: Vec<_> = arguments.collect();
                // SAFETY: the caller's word.
                Ok(unsafe { kernel.launch(Launch::new(grid, block), &arguments) }?)
            }
            Self::Bare(stream, function) => {
                let places: Vec<_> = words.iter().map(Word::place).collect();
                // SAFETY: the caller's word.
                let launch = |raw| unsafe { function.launch(raw, grid, block, &places) };
                stream.external().run(launch)?
            }
        }
    }
}
