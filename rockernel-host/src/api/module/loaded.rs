//! An image that a driver has loaded, and what it says of its kernels.

use std::collections::HashMap;
use std::ffi::CString;
use std::ops::Range;
use std::sync::Arc;

use rockernel_code_object::{CodeObject, Placement, Ptx, Target};

use super::{Function, placement};
use crate::backend::RawModule;
use crate::runtime::{Gpu, Held, Resource};
use crate::sync::{Mutex, Rank};
use crate::{Attributes, Error, Result};

/// A parameter of a compiled kernel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Parameter {
    pub offset: u32,
    pub size: u32,
    /// Unknown where the image does not say.
    pub is_pointer: Option<bool>,
}

/// What an image says of a kernel.
#[derive(Clone, Debug)]
pub(super) struct Declared {
    pub symbol: String,
    pub parameters: Vec<Parameter>,
    pub workgroup_size: Option<[u32; 3]>,
    /// Known only for AMD, where the metadata is more exact than the driver.
    pub attributes: Option<Attributes>,
    /// Whether the driver must provide a stack. PTX does not say.
    pub dynamic_stack: bool,
}

#[derive(Debug)]
pub(super) struct Loaded {
    /// What error messages call it.
    pub title: String,
    pub resource: Arc<Resource>,
    raw: RawModule,
    pub kernels: Vec<Declared>,
    /// The variables that the host can reach, if the image lists them.
    variables: Option<Vec<String>>,
    /// Whether its over-aligned statics lie in variables with room to spare.
    pub has_placements: bool,
    /// The history of each mutable static of a kernel crate, by its symbol.
    statics: Mutex<HashMap<String, Arc<Resource>>>,
}

fn read_code_object(image: &[u8]) -> Result<(Target, Vec<Declared>, Option<Vec<String>>)> {
    let object = CodeObject::parse(image).map_err(Error::bad_code)?;
    let declare = |kernel: &rockernel_code_object::Kernel| {
        let metadata = &kernel.metadata;
        let parameters = metadata.explicit_arguments().map(|argument| Parameter {
            offset: argument.offset,
            size: argument.size,
            is_pointer: Some(argument.value_kind == "global_buffer"),
        });
        Declared {
            symbol: metadata.name.clone(),
            parameters: parameters.collect(),
            workgroup_size: metadata.required_workgroup_size,
            attributes: Some(Attributes::of(metadata)),
            dynamic_stack: metadata.uses_dynamic_stack,
        }
    };
    let variables = object.symbols().iter().filter(|symbol| {
        symbol.global && symbol.kind == rockernel_code_object::SymbolKind::Variable
    });
    let variables = variables.map(|symbol| symbol.name.into()).collect();
    Ok((
        object.target().into(),
        object.kernels().iter().map(declare).collect(),
        Some(variables),
    ))
}

fn read_ptx(image: &[u8]) -> Result<(Target, Vec<Declared>, Option<Vec<String>>)> {
    let ptx = Ptx::parse(image).map_err(Error::bad_code)?;
    let declare = |entry: &rockernel_code_object::PtxEntry<'_>| {
        let parameters = entry.parameters.iter().map(|parameter| Parameter {
            offset: parameter.offset,
            size: parameter.size,
            is_pointer: (parameter.pointer || parameter.size != 8 || parameter.scalar == "f64")
                .then_some(parameter.pointer),
        });
        Declared {
            symbol: entry.name.into(),
            parameters: parameters.collect(),
            workgroup_size: entry.required_workgroup_size,
            attributes: None,
            dynamic_stack: true,
        }
    };
    Ok((ptx.target, ptx.entries.iter().map(declare).collect(), None))
}

/// The error for foreign code that has none for `gpu`.
pub(super) fn wrong_target(gpu: &Gpu, title: &str, built: impl Iterator<Item = Target>) -> Error {
    let target = gpu.backend.target();
    let remedy = match target {
        Target::Amd(_) => format!("build it with `--offload-arch={}`", target.llvm_cpu()),
        Target::Nvidia(_) => format!("build it with `--ptx -arch={target}`"),
    };
    let built = built.map(|target| target.to_string()).collect();
    Error::NoCode {
        module: title.into(),
        target: target.to_string(),
        built,
        remedy,
    }
}

impl Loaded {
    /// Checks a code object or PTX, and loads it.
    ///
    /// # Safety
    ///
    /// A driver runs an image's initialisers, which must be sound.
    pub unsafe fn new(gpu: &'static Gpu, title: String, image: &[u8]) -> Result<Self> {
        let is_elf = image.starts_with(b"\x7fELF");
        let (target, kernels, variables) = if is_elf {
            read_code_object(image)
        } else {
            read_ptx(image)
        }?;
        if !target.runs_on(gpu.backend.target()) {
            return Err(wrong_target(gpu, &title, std::iter::once(target)));
        }
        let has_placements = match &variables {
            Some(names) => names.iter().any(|name| name == Placement::TABLE),
            // Tools that watch NVIDIA's driver would report a failed look-up as an error.
            None => String::from_utf8_lossy(image).contains(Placement::TABLE),
        };
        gpu.collect_some()?;
        // Drivers may read it again later, and need it aligned.
        let image = Box::<[u8]>::from(image);
        // SAFETY: it has been parsed, and the resource keeps it until the module is unloaded.
        let raw = unsafe { gpu.backend.load_module(&image) }?;
        let resource = Resource::object(gpu, Held::Module(raw, image));
        let loaded = Self {
            title,
            resource,
            raw,
            kernels,
            variables,
            has_placements,
            statics: Mutex::new(Rank::Module, HashMap::new()),
        };
        if has_placements {
            // HIP knows an address as device memory only once it has been asked for that variable.
            for name in loaded.variables.iter().flatten() {
                loaded.variable(name)?;
            }
            placement::apply(gpu, loaded.variable(Placement::TABLE)?)?;
        }
        Ok(loaded)
    }

    pub fn missing(
        &self,
        what: &'static str,
        name: &str,
        known: impl Iterator<Item = String>,
    ) -> Error {
        Error::NoSymbol {
            module: self.title.clone(),
            what,
            name: name.into(),
            known: known.collect(),
        }
    }

    /// The kernel `symbol`, which error messages call `name`. It needs no more than a plain launch.
    pub fn function(&self, name: &str, symbol: &str) -> Result<Function> {
        let missing = || {
            self.missing(
                "kernel",
                symbol,
                self.kernels.iter().map(|kernel| kernel.symbol.clone()),
            )
        };
        let declared = self
            .kernels
            .iter()
            .find(|kernel| kernel.symbol == symbol)
            .ok_or_else(missing)?;
        let (gpu, symbol) = (
            self.resource.gpu,
            CString::new(symbol).map_err(|_| missing())?,
        );
        gpu.enter()?;
        // SAFETY: the module lives as long as `self`.
        let (raw, attributes) = unsafe { gpu.backend.function(self.raw, &symbol) }?;
        let attributes = declared.attributes.unwrap_or(attributes);
        Ok(Function::new(
            name,
            &self.resource,
            raw,
            attributes,
            declared,
        ))
    }

    /// What orders the uses of one static of a kernel crate, and carries its marks.
    pub fn static_resource(&self, symbol: &str) -> Arc<Resource> {
        let mut statics = self.statics.lock();
        let new = || Resource::object(self.resource.gpu, Held::Nothing);
        statics.entry(symbol.into()).or_insert_with(new).clone()
    }

    /// The device addresses of a variable.
    pub fn variable(&self, symbol: &str) -> Result<Range<u64>> {
        const CUDA_NOT_FOUND: i32 = 500;
        let missing = || self.missing("variable", symbol, self.variables.iter().flatten().cloned());
        let listed = self.variables.as_ref().map_or(!symbol.is_empty(), |names| {
            names.iter().any(|name| name == symbol)
        });
        let symbol = CString::new(symbol)
            .ok()
            .filter(|_| listed)
            .ok_or_else(missing)?;
        self.resource.gpu.enter()?;
        // SAFETY: the module lives as long as `self`.
        match unsafe { self.resource.gpu.backend.global(self.raw, &symbol) } {
            Err(Error::Driver {
                code: CUDA_NOT_FOUND,
                ..
            }) => Err(missing()),
            found => found,
        }
    }
}
