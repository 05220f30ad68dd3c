//! A kernel crate's bundle, and the kernels in it.

use std::fmt;
use std::sync::OnceLock;

use rockernel_code_object::{Bundle, FastEntry};
use rockernel_device::abi::{self, Fingerprint};

use super::loaded::Loaded;
use super::{Function, explain};
use crate::runtime::{Gpu, Mode, PerGpu};
use crate::sync::{Mutex, Rank};
use crate::{Error, Result};

/// A kernel crate's code for every target. `module!` declares one.
///
/// It is parsed when first used, and loaded once on each device, for good.
pub struct Module {
    bytes: &'static [u8],
    bundle: OnceLock<Result<Bundle<'static>>>,
    loaded: PerGpu<Loaded>,
    /// Held while loading, so that a device never has two copies of the statics.
    loading: Mutex<()>,
}

/// One kernel of a [`Module`]. `#[kernel]` declares one.
pub struct Entry {
    module: &'static Module,
    name: &'static str,
    functions: PerGpu<Function>,
}

impl Module {
    /// Wraps a bundle.
    ///
    /// # Safety
    ///
    /// The bytes must be what `rockernel-build` made of this crate, or fail to parse.
    pub const unsafe fn embedded(bytes: &'static [u8]) -> Self {
        Self {
            bytes,
            bundle: OnceLock::new(),
            loaded: PerGpu::new(),
            loading: Mutex::new(Rank::Module, ()),
        }
    }

    pub(super) fn bundle(&self) -> Result<&Bundle<'static>> {
        let parse = || {
            let bundle = Bundle::parse(self.bytes).map_err(Error::bad_code)?;
            let Bundle {
                crate_name,
                abi_version,
                ..
            } = &bundle;
            match &bundle.skipped {
                Some(reason) => Err(Error::bad_code(format_args!(
                    "the kernels of `{crate_name}` were not built: {reason}; build again without that"
                ))),
                None if *abi_version != abi::VERSION => Err(Error::bad_code(format_args!(
                    "the kernels of `{crate_name}` were built for ABI version {abi_version}, and this \
                     rockernel has version {}; use one release of rockernel and rockernel-build",
                    abi::VERSION
                ))),
                None => Ok(bundle),
            }
        };
        self.bundle
            .get_or_init(parse)
            .as_ref()
            .map_err(Error::clone)
    }

    pub(super) fn on(&self, gpu: &'static Gpu) -> Result<&Loaded> {
        if let Some(loaded) = self.loaded.get(gpu) {
            return Ok(loaded);
        }
        gpu.enter()?;
        let (bundle, target) = (self.bundle()?, gpu.backend.target());
        let title = format!("the crate `{}`", bundle.crate_name);
        let Some(image) = bundle.image_for(target) else {
            let built = bundle
                .images
                .iter()
                .map(|image| image.target.to_string())
                .collect();
            let remedy = format!(
                "build with ROCKERNEL_ARCHS={0}, or add \"{0}\" to `archs` under [package.metadata.rockernel]",
                target.llvm_cpu()
            );
            return Err(Error::NoCode {
                module: title,
                target: target.to_string(),
                built,
                remedy,
            });
        };
        let _loading = self.loading.lock();
        match self.loaded.get(gpu) {
            Some(loaded) => Ok(loaded),
            // SAFETY: whoever made `self` vouched for the image.
            None => Ok(self
                .loaded
                .insert(gpu, unsafe { Loaded::new(gpu, title, image.bytes) }?)),
        }
    }
}

/// The error for an item that the GPU build saw differently.
pub(super) fn mismatch(name: &str) -> Error {
    Error::bad_code(format_args!(
        "`{name}` has different types on the host and on the GPU; make sure that no `cfg` or \
         feature changes them between the two builds"
    ))
}

impl Entry {
    /// The kernel whose path is `name`.
    pub const fn new(module: &'static Module, name: &'static str) -> Self {
        Self {
            module,
            name,
            functions: PerGpu::new(),
        }
    }

    pub(crate) fn name(&self) -> &'static str {
        self.name
    }

    /// The kernel on `gpu`, if it has this signature.
    #[inline]
    pub(crate) fn on(
        &'static self,
        gpu: &'static Gpu,
        fingerprint: Fingerprint,
    ) -> Result<&'static Function> {
        self.functions
            .get(gpu)
            .map_or_else(|| self.load(gpu, fingerprint), Ok)
    }

    #[cold]
    fn load(
        &'static self,
        gpu: &'static Gpu,
        fingerprint: Fingerprint,
    ) -> Result<&'static Function> {
        let (bundle, loaded) = (self.module.bundle()?, self.module.on(gpu)?);
        let entry = bundle
            .kernels
            .iter()
            .find(|kernel| kernel.name == self.name);
        let names = bundle.kernels.iter().map(|kernel| kernel.name.clone());
        let entry = entry.ok_or_else(|| loaded.missing("kernel", self.name, names))?;
        let mut function = loaded.function(self.name, &entry.symbol)?;
        let block_bytes = (entry.argument_bytes as usize).next_multiple_of(abi::BLOCK_ALIGN);
        if entry.fingerprint != fingerprint.0
            || function.argument_bytes > block_bytes.min(abi::MAX_BLOCK_BYTES)
        {
            return Err(mismatch(self.name));
        }
        function.resources.clear();
        if !bundle.statics.is_empty() {
            function
                .resources
                .push((loaded.resource.clone(), Mode::Share));
        }
        for used in &entry.statics {
            let mode = if used.is_written {
                Mode::Update
            } else {
                Mode::Read
            };
            let resource = loaded.static_resource(&used.symbol);
            if bundle
                .statics
                .iter()
                .all(|global| global.symbol != used.symbol)
            {
                resource.make_private();
            }
            function.resources.push((resource, mode));
        }
        (function.workgroup_size, function.uses) = (entry.workgroup_size, entry.uses);
        for fast in bundle.fast_entries_of(self.name, gpu.backend.target()) {
            offer_fast_entry(&mut function, loaded, fast)?;
        }
        function.reserve_stack(entry.stack_bytes, entry.stack_reserve)?;
        Ok(self.functions.insert(gpu, function))
    }
}

/// Lets launches take a fast entry, unless the settings forbid it. The last one asks the least of a launch, so it is
/// the one whose conditions explain why the general entry ran.
fn offer_fast_entry(
    function: &mut Function,
    loaded: &Loaded,
    fast: &'static FastEntry,
) -> Result<()> {
    let gpu = function.gpu;
    let explain = if rockernel_settings::are_fast_entries_on() {
        let entry = loaded.function(&function.name, &fast.symbol)?;
        let wave_size = gpu.properties.wave_size;
        function.add_fast_entry(&entry, fast.conditions.with_wave_size(wave_size));
        explain::passed_over(fast, wave_size, entry.attributes.max_workgroup_size)
    } else {
        explain::switched_off()
    };
    // SAFETY: an embedded module is never unloaded.
    unsafe { gpu.backend.set_explanation(function.raw, explain) };
    Ok(())
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Module({} bytes)", self.bytes.len())
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
