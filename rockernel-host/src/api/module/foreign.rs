//! Code that another compiler built.

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use rockernel_code_object::OffloadBundle;

use super::Function;
use super::loaded::{Loaded, wrong_target};
use super::statics::Variable;
use crate::api::launch::{self, Operand, Operands};
use crate::api::memory::bytes_of;
use crate::runtime::Mode;
use crate::{AsView, AsViewMut, Attributes, Bits, Device, Error, Launch, Result};

/// Kernels built from HIP C++ or CUDA, on one device.
///
/// The code is unloaded once this, its kernels and their launches are all gone.
///
/// ```
/// use rockernel::{Arg, Buffer, Launch};
///
/// /// `image` is built from `extern "C" __global__ void scale(float *values, float by, int count)`.
/// fn double(image: &[u8], values: &mut Buffer<f32>) -> rockernel::Result<()> {
///     let (count, shape) = (values.len() as i32, Launch::new(values.len().div_ceil(256), 256));
///     // SAFETY: the source has no initialisers, and its kernel stays below `count`.
///     unsafe {
///         let scale = values.device().load_module(image)?.kernel("scale")?;
///         scale.launch(shape, &[Arg::writes(values), Arg::value(2.0f32), Arg::value(count)])
///     }
/// }
/// let mut values = rockernel::Device::auto()?.zeros(4)?;
/// assert!(matches!(double(b"no code", &mut values), Err(rockernel::Error::BadCode { .. })));
/// # Ok::<(), rockernel::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "hipModule_t")]
pub struct ForeignModule {
    device: Device,
    loaded: Arc<Loaded>,
}

/// A kernel of a [`ForeignModule`].
#[derive(Clone)]
#[doc(alias = "hipFunction_t")]
pub struct ForeignKernel {
    device: Device,
    function: Arc<Function>,
}

/// An argument of a [`ForeignKernel`].
#[derive(Debug)]
pub struct Arg<'a> {
    bytes: Vec<u8>,
    is_pointer: bool,
    operand: Option<Operand<'a>>,
}

impl<'a> Arg<'a> {
    /// A number or a struct.
    pub fn value<T: Bits>(value: T) -> Self {
        Self {
            bytes: bytes_of(&value).to_vec(),
            is_pointer: false,
            operand: None,
        }
    }

    /// A pointer to elements that the kernel only reads.
    pub fn reads<T: Bits, const D: usize>(buffer: &'a impl AsView<T, D>) -> Self {
        Self::of(Operand::new(buffer.as_view().span, Mode::Read))
    }

    /// A pointer to elements that the kernel may write.
    pub fn writes<T: Bits, const D: usize>(buffer: &'a mut impl AsViewMut<T, D>) -> Self {
        Self::of(Operand::new(buffer.as_view_mut().span, Mode::Update))
    }

    /// A pointer that is neither ordered nor kept alive.
    pub fn pointer<T>(pointer: *const T) -> Self {
        Self {
            is_pointer: true,
            ..Self::value(pointer.expose_provenance() as u64)
        }
    }

    fn of(operand: Operand<'a>) -> Self {
        let address = Self::value(operand.span.shape.address);
        Self {
            is_pointer: true,
            operand: Some(operand),
            ..address
        }
    }
}

impl Device {
    /// Loads an AMD code object, an offload bundle (from `hipcc --genco`) or PTX.
    ///
    /// # Errors
    ///
    /// If the image is corrupt, or has no code for this device.
    ///
    /// # Safety
    ///
    /// The driver runs the image's static initialisers, which must be sound.
    #[doc(alias = "hipModuleLoadData")]
    pub unsafe fn load_module(&self, mut image: &[u8]) -> Result<ForeignModule> {
        let (gpu, title) = (self.gpu(), "the foreign module");
        if OffloadBundle::detect(image) {
            let bundle = OffloadBundle::parse(image).map_err(Error::bad_code)?;
            let entry = bundle.entry_for(gpu.backend.target());
            image = entry
                .ok_or_else(|| wrong_target(gpu, title, bundle.targets()))?
                .bytes;
        }
        // SAFETY: the caller vouches for the initialisers.
        let loaded = Arc::new(unsafe { Loaded::new(gpu, title.into(), image) }?);
        Ok(ForeignModule {
            device: self.clone(),
            loaded,
        })
    }
}

impl ForeignModule {
    /// The names of its kernels: mangled, unless they are `extern "C"`.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.loaded.kernels.iter().map(|kernel| &*kernel.symbol)
    }

    /// The kernel of this name.
    ///
    /// # Errors
    ///
    /// If there is none.
    #[doc(alias = "hipModuleGetFunction")]
    pub fn kernel(&self, name: &str) -> Result<ForeignKernel> {
        let function = Arc::new(self.loaded.function(name, name)?);
        Ok(ForeignKernel {
            device: self.device.clone(),
            function,
        })
    }

    /// The address of a `__device__` variable, valid while the module is loaded.
    ///
    /// # Errors
    ///
    /// If there is none of this name.
    #[doc(alias = "hipModuleGetGlobal")]
    pub fn address(&self, name: &str) -> Result<*mut c_void> {
        Ok(std::ptr::with_exposed_provenance_mut(
            self.loaded.variable(name)?.start as usize,
        ))
    }

    /// Waits for the module's launches, and reads a variable.
    ///
    /// # Errors
    ///
    /// If there is none of this name and size, and a fault in those launches.
    pub fn read<T: Bits>(&self, name: &str) -> Result<T> {
        Variable::new::<T>(&self.device, &self.loaded, name)?.read()
    }

    /// Sets a variable, after the module's launches so far and before later ones.
    ///
    /// # Errors
    ///
    /// If there is none of this name and size.
    ///
    /// # Safety
    ///
    /// The variable must be writable, and the value one that the module's code can work with.
    pub unsafe fn write<T: Bits>(&self, name: &str, value: T) -> Result<()> {
        Variable::new::<T>(&self.device, &self.loaded, name)?.write(&value)
    }
}

impl ForeignKernel {
    /// Its symbol, as [`ForeignModule::kernel_names`] gives it.
    pub fn name(&self) -> &str {
        &self.function.name
    }

    /// What it takes of the device.
    pub fn attributes(&self) -> Attributes {
        self.function.attributes
    }

    /// As [`Kernel::occupancy`](crate::Kernel::occupancy).
    ///
    /// # Errors
    ///
    /// If the driver fails.
    pub fn occupancy(&self, workgroup_size: u32, shared_bytes: u32) -> Result<u32> {
        self.function.occupancy(workgroup_size, shared_bytes)
    }

    /// Launches it. The buffers are ordered and kept alive as for a Rust kernel.
    ///
    /// # Errors
    ///
    /// If the launch is beyond a limit, devices are mixed, or the arguments differ from the kernel's
    /// metadata in number, size, or being pointers.
    ///
    /// # Safety
    ///
    /// With these arguments and sizes, the kernel must stay within its buffers, write none that is
    /// passed with [`Arg::reads`], and be sound in whatever else it does.
    #[doc(alias = "hipModuleLaunchKernel")]
    pub unsafe fn launch(&self, launch: Launch<'_>, arguments: &[Arg<'_>]) -> Result<()> {
        let block = self.pack(arguments)?;
        let operands = &mut Operands::default();
        for (index, argument) in arguments.iter().enumerate() {
            if let Some(operand) = argument.operand {
                operands.add(index, operand, [1, 1]);
            }
        }
        // SAFETY: the block has the kernel's layout, and the caller vouches for the rest.
        unsafe { launch::foreign(&self.device, &self.function, &launch, &block, operands) }
    }

    fn pack(&self, arguments: &[Arg<'_>]) -> Result<Vec<u8>> {
        let Function {
            name, parameters, ..
        } = &*self.function;
        let refuse = |reason| {
            Err(Error::Arguments {
                kernel: name.clone(),
                reason,
            })
        };
        if arguments.len() != parameters.len() {
            return refuse(format!(
                "it takes {}, and got {}",
                parameters.len(),
                arguments.len()
            ));
        }
        let mut block = vec![0; self.function.argument_bytes];
        for (number, (argument, parameter)) in (1..).zip(arguments.iter().zip(parameters)) {
            let describe = |is_pointer, size| {
                if is_pointer {
                    "a pointer".into()
                } else {
                    format!("a value of {size} bytes")
                }
            };
            let (size, is_pointer) = (
                parameter.size as usize,
                parameter.is_pointer.unwrap_or(argument.is_pointer),
            );
            if (size, is_pointer) != (argument.bytes.len(), argument.is_pointer) {
                let (expected, found) = (
                    describe(is_pointer, size),
                    describe(argument.is_pointer, argument.bytes.len()),
                );
                return refuse(format!(
                    "argument {number} must be {expected}, and is {found}"
                ));
            }
            block[parameter.offset as usize..][..size].copy_from_slice(&argument.bytes);
        }
        Ok(block)
    }
}

impl fmt::Debug for ForeignModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "ForeignModule({:?} on {})",
            Vec::from_iter(self.kernel_names()),
            self.device.name()
        )
    }
}

impl fmt::Debug for ForeignKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "ForeignKernel({} on {})",
            self.name(),
            self.device.name()
        )
    }
}
