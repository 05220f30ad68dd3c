//! Links the crates into one module, with no more of them than the kernels use.
//!
//! rustc's own link-time optimisation would read, write and have us read again the whole of `core`, which
//! takes longer than optimising a dozen kernels.

use rockernel_device::abi::symbols::PREFIX;

use crate::Crates;
use crate::analysis::reach::demangle;
use crate::error::{Error, Result};
use crate::llvm::{Builder, LazyModule, Module, Value};
use crate::marker::Routine;
use crate::optimize::prune;

/// A routine of the device library, which the passes need even if no kernel names any of it.
const IN_DEVICE_LIBRARY: &str = Routine::Abort.symbol();

/// How the function ends that `alloc` calls only to be sure that rustc did the last link.
const ALLOCATOR_SHIM: &str = "__rust_no_alloc_shim_is_unstable_v2";

/// Links each dependency that defines something in use, whole: its statics must exist only once.
pub(crate) fn dependencies(module: &Module<'_>, crates: &Crates) -> Result<()> {
    crates
        .own
        .modules
        .iter()
        .skip(1)
        .try_for_each(|own| module.link(&own.0))?;
    let mut unused = Vec::new();
    for dependency in &crates.dependencies {
        for bitcode in &dependency.modules {
            unused.push((
                dependency.name.as_str(),
                LazyModule::open(module, &bitcode.0)?,
            ));
        }
    }
    loop {
        let mut missing = missing(module);
        missing.extend(
            module
                .function(IN_DEVICE_LIBRARY)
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
///
/// Before and after, it drops all that neither the `roots` nor the device library's routines use.
pub(crate) fn standard_library(
    module: &Module<'_>,
    crates: &Crates,
    roots: &[String],
) -> Result<()> {
    let is_ours = |name: &str| name.starts_with(PREFIX) || roots.iter().any(|root| root == name);
    prune::keep(module, |name| {
        is_ours(name) || is_called_by_standard_library(name)
    })?;
    for bitcode in crates.standard.iter().flat_map(|each| &each.modules) {
        LazyModule::open(module, &bitcode.0)?.link_what_is_used()?;
    }
    for shim in module.functions() {
        if shim.is_declaration() && shim.name().ends_with(ALLOCATOR_SHIM) {
            Builder::in_new_block(shim).ret_void();
        }
    }
    prune::keep(module, is_ours)
}

/// Whether the standard library may call this: the panic handler and the allocator are in the crate `__rustc`.
fn is_called_by_standard_library(name: &str) -> bool {
    name.contains("_7___rustc")
}

/// The names that the module uses and does not define.
fn missing(module: &Module<'_>) -> Vec<String> {
    let globals = module.functions().into_iter().chain(module.variables());
    let declared = globals.filter(|global| global.is_declaration() && !global.is_intrinsic());
    declared.map(Value::name).collect()
}
