//! Links the crates into one module, with no more of them than the kernels use.
//!
//! rustc's own link-time optimisation would read, write and have us read again the whole of `core`, which
//! takes longer than optimising a dozen kernels.

use crate::error::Result;
use crate::ir::{Builder, Library, Unit, Value};
use crate::rustc::Bitcode;

/// A routine of the device library, which the passes need even if no kernel names any of it.
const IN_DEVICE_LIBRARY: &str = "__rockernel_abort";

/// How the function ends that `alloc` calls only to be sure that rustc did the last link.
const ALLOCATOR_SHIM: &str = "__rust_no_alloc_shim_is_unstable_v2";

/// Links each dependency that defines something in use, whole: its statics must exist only once.
pub(super) fn dependencies(unit: &Unit<'_>, bitcode: &Bitcode) -> Result<()> {
    bitcode.own[1..].iter().try_for_each(|own| unit.link(own))?;
    let mut unused = Vec::new();
    for rlib in &bitcode.dependencies {
        for module in rlib.modules()? {
            unused.push(Library::open(unit, &module)?);
        }
    }
    loop {
        let missing = missing(unit);
        let defines = |name: &str| unused.iter().position(|library| library.defines(name));
        let needed = missing.iter().find_map(|name| defines(name));
        let lacks_device = unit.function(IN_DEVICE_LIBRARY).is_none();
        match needed.or_else(|| defines(IN_DEVICE_LIBRARY).filter(|_| lacks_device)) {
            Some(index) => unused.remove(index).link_whole()?,
            None => return Ok(()),
        }
    }
}

/// Links what is used of `alloc`, `core` and `compiler_builtins`, which defines `memcmp` and its kin.
pub(super) fn standard_library(unit: &Unit<'_>, bitcode: &Bitcode) -> Result<()> {
    for rlib in &bitcode.standard {
        for module in rlib.modules()? {
            Library::open(unit, &module)?.link_what_is_used()?;
        }
    }
    for shim in unit.functions() {
        if shim.is_declaration() && shim.name().ends_with(ALLOCATOR_SHIM) {
            Builder::in_new_block(unit, shim).ret_void();
        }
    }
    Ok(())
}

/// Whether the standard library may call this: the panic handler and the allocator are in the crate `__rustc`.
pub(super) fn is_called_by_standard_library(name: &str) -> bool {
    name.contains("_7___rustc")
}

/// The names that the module uses and does not define.
fn missing(unit: &Unit<'_>) -> Vec<String> {
    let globals = unit.functions().into_iter().chain(unit.variables());
    let declared = globals.filter(|global| global.is_declaration() && !global.is_intrinsic());
    declared.map(Value::name).collect()
}
