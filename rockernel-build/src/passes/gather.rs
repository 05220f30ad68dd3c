//! Links the crates into one module, with no more of them than the kernels use.
//!
//! rustc's own link-time optimisation would read, write and have us read again the whole of `core`, which
//! takes longer than optimising a dozen kernels.

use crate::error::{Error, Result};
use crate::ir::{Builder, LazyModule, Unit, Value, demangle};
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
            unused.push((rlib.name(), LazyModule::open(unit, &module)?));
        }
    }
    loop {
        let mut missing = missing(unit);
        missing.extend(
            unit.function(IN_DEVICE_LIBRARY)
                .is_none()
                .then(|| IN_DEVICE_LIBRARY.to_owned()),
        );
        let Some(index) = provider(&missing, &unused)? else {
            return Ok(());
        };
        let (name, module) = unused.remove(index);
        if let Some(symbol) = module.clash() {
            return Err(defined_twice(
                &symbol,
                &format!("`{name}` and another of the kernels' crates"),
            ));
        }
        module.link_whole()?;
    }
}

/// The crate that defines the first of the `missing` names that any does.
fn provider(missing: &[String], crates: &[(&str, LazyModule<'_, '_>)]) -> Result<Option<usize>> {
    for symbol in missing {
        let mut found = (0..crates.len()).filter(|&index| crates[index].1.defines(symbol));
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => {
                let both = format!("`{}` and `{}`", crates[first].0, crates[second].0);
                return Err(defined_twice(symbol, &both));
            }
            (Some(only), None) => return Ok(Some(only)),
            _ => {}
        }
    }
    Ok(None)
}

fn defined_twice(symbol: &str, crates: &str) -> Error {
    Error::Kernel(format!(
        "`{}` is defined by both {crates}: rename one, or keep one crate out of the GPU build",
        demangle(symbol)
    ))
}

/// Links what is used of `alloc`, `core` and `compiler_builtins`, which defines `memcmp` and its kin.
pub(super) fn standard_library(unit: &Unit<'_>, bitcode: &Bitcode) -> Result<()> {
    for rlib in &bitcode.standard {
        for module in rlib.modules()? {
            LazyModule::open(unit, &module)?.link_what_is_used()?;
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
