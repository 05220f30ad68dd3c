//! The host's side of device statics.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use rockernel_code_object::{LOADER_ALIGN, Placement};
use rockernel_device::abi::{BitsCell, StaticCell};

use super::Module;
use super::embedded::mismatch;
use super::loaded::Loaded;
use crate::api::memory::{Owner, Span, transfer};
use crate::runtime::{Access, Mode, Resource, Shape};
use crate::{Bits, Device, Error, Result, Stream};

/// A `#[global]` static. Each device has a copy of its own, which starts with the initial value.
///
/// The host's reads and writes run on the default stream, and are ordered against every launch of
/// the crate's kernels on any stream. Launches that share a static run in program order if one of them
/// may write it.
///
/// ```
/// use rockernel::{Device, Global, Result, Static};
///
/// fn double(gpu: &Device, gain: &Static<Global<f32>>) -> Result<()> {
///     gain.write(gpu, 2.0 * gain.read(gpu)?)
/// }
/// ```
#[doc(
    alias = "__device__",
    alias = "hipMemcpyToSymbol",
    alias = "hipMemcpyFromSymbol"
)]
pub struct Static<C> {
    module: &'static Module,
    name: &'static str,
    cell: C,
}

/// A variable of a loaded module.
pub(super) struct Variable {
    module: Arc<Resource>,
    owner: Owner,
    shape: Shape,
}

impl Variable {
    /// The variable `symbol`, which must be as large as a `T`.
    pub fn new<T>(device: &Device, loaded: &Loaded, symbol: &str) -> Result<Self> {
        let range = loaded.variable(symbol)?;
        let bytes = range.end - range.start;
        let expected = size_of::<T>();
        let align = align_of::<T>() as u64;
        let is_padded = loaded.has_placements
            && align > LOADER_ALIGN
            && bytes == Placement::variable_bytes(expected as u64, align);
        let start = if is_padded {
            range.start.next_multiple_of(align)
        } else {
            range.start
        };
        if !is_padded && bytes != expected as u64 {
            let what = format!(
                "`{symbol}` has {bytes} bytes, and a `{}` has {expected}",
                std::any::type_name::<T>()
            );
            return Err(Error::invalid_value(
                what,
                "use the type that its source declares",
            ));
        }
        Ok(Self {
            module: loaded.resource.clone(),
            owner: Owner::new(device, loaded.resource.clone()),
            shape: Shape::new(start, expected, [1; 3], 1)?,
        })
    }

    fn span(&self) -> Span<'_> {
        Span {
            owner: Some(&self.owner),
            shape: self.shape,
        }
    }

    /// Puts `stream` between the module's earlier launches and its later ones. Any of them may have been given
    /// the variable's address.
    fn come_between_launches(&self, stream: &Stream) -> Result<()> {
        let access = Access::whole(&self.module, Mode::Exclude);
        stream.queue().begin(&[access]).map(drop)
    }

    pub fn read<T: Bits>(&self) -> Result<T> {
        let stream = self.owner.device.default_stream()?;
        self.come_between_launches(&stream)?;
        // SAFETY: zeros are valid `Bits`.
        let mut value: T = unsafe { std::mem::zeroed() };
        transfer(&stream, Span::pageable(&raw mut value, 1)?, self.span())?;
        Ok(value)
    }

    pub fn write<T: Bits>(&self, value: &T) -> Result<()> {
        let stream = self.owner.device.default_stream()?;
        self.come_between_launches(&stream)?;
        transfer(&stream, self.span(), Span::pageable(value, 1)?)?;
        self.come_between_launches(&stream)
    }
}

impl<C: StaticCell> Static<C> {
    /// What `#[global]` expands to.
    ///
    /// # Safety
    ///
    /// `name` must be the path of a static of `module` that has the type `C`, or of none.
    #[doc(hidden)]
    pub const unsafe fn embedded(module: &'static Module, name: &'static str, cell: C) -> Self {
        Self { module, name, cell }
    }

    fn on(&self, device: &Device) -> Result<Variable> {
        let (statics, loaded) = (
            &self.module.bundle()?.statics,
            self.module.on(device.gpu())?,
        );
        let entry = statics.iter().find(|entry| entry.name == self.name);
        let entry = entry.ok_or_else(|| {
            loaded.missing(
                "static",
                self.name,
                statics.iter().map(|entry| entry.name.clone()),
            )
        })?;
        if entry.fingerprint != C::FINGERPRINT.0 {
            return Err(mismatch(self.name));
        }
        let mut variable = Variable::new::<C::Value>(device, loaded, &entry.symbol)?;
        variable.owner.resource = loaded.static_resource(&entry.symbol);
        variable.owner.is_indivisible = true;
        Ok(variable)
    }

    /// Waits for the crate's launches on `device`, and gives its value there.
    ///
    /// # Errors
    ///
    /// If the crate's code cannot be loaded, and else as [`Buffer::to_vec`](crate::Buffer::to_vec).
    pub fn read(&self, device: &Device) -> Result<C::Value> {
        self.on(device)?.read()
    }

    /// Sets its value on `device`, after the launches so far and before later ones.
    ///
    /// # Errors
    ///
    /// If the crate's code cannot be loaded.
    pub fn write(&self, device: &Device, value: C::Value) -> Result<()>
    where
        C: BitsCell,
    {
        self.on(device)?.write(&value)
    }

    /// As [`Static::write`], for a static that holds addresses.
    ///
    /// # Errors
    ///
    /// If the crate's code cannot be loaded.
    ///
    /// # Safety
    ///
    /// Each address must, on `device`, be valid for the pointer's type for as long as kernels can
    /// read it here. Zero is valid only for a raw pointer or an `Option`.
    pub unsafe fn write_pointer(&self, device: &Device, value: C::Value) -> Result<()> {
        self.on(device)?.write(&value)
    }

    /// Its address on `device`, valid for the rest of the process.
    ///
    /// # Errors
    ///
    /// If the crate's code cannot be loaded.
    #[doc(alias = "hipGetSymbolAddress")]
    pub fn address(&self, device: &Device) -> Result<*mut C::Value> {
        Ok(std::ptr::with_exposed_provenance_mut(
            self.on(device)?.shape.address as usize,
        ))
    }
}

/// For kernel bodies, which also type-check on the host.
impl<C> Deref for Static<C> {
    type Target = C;

    fn deref(&self) -> &C {
        &self.cell
    }
}

impl<C> fmt::Debug for Static<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Static({})", self.name)
    }
}
