//! The library is text, so neither a misspelt marker nor an intrinsic that LLVM has changed would fail to compile.

use rockernel_code_object::Target;
use rockernel_device::abi::symbols::ATOMIC_PREFIX;

use super::{atomics, for_arch, for_vendor, geometry, header, waves};
use crate::error::Result;
use crate::llvm::Module;
use crate::marker::Marker;
use crate::testing::with_module;
use crate::vendor::Vendor;
use crate::workarounds::amdgpu::dot_products;

/// An arch of each family, and NVIDIA's on both sides of sm_80. RDNA has both sizes of wave.
const ARCHS: [&str; 16] = [
    "gfx803",
    "gfx900",
    "gfx908",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1010",
    "gfx1030",
    "gfx1030:wave64",
    "gfx1100",
    "gfx1100:wave64",
    "gfx1200",
    "gfx1200:wave64",
    "sm_70",
    "sm_80",
    "sm_90",
];

/// Each fence, and each operation on each type that has it.
fn all_atomics(vendor: Vendor) -> String {
    let fences = [
        Marker::FenceAcquire,
        Marker::FenceRelease,
        Marker::FenceAcqRel,
        Marker::FenceSeqCst,
    ];
    let mut symbols = Vec::from_iter(fences.map(|fence| fence.symbol().to_owned()));
    for ty in ["i32", "u32", "i64", "u64", "f32", "f64"] {
        let mut operations = vec!["load", "store", "cas", "swap", "add", "sub", "min", "max"];
        if !ty.starts_with('f') {
            operations.extend(["and", "or", "xor"]);
        }
        for operation in operations {
            symbols.push(format!("{ATOMIC_PREFIX}{operation}_{ty}"));
        }
    }
    String::from_iter(symbols.iter().map(|symbol| {
        atomics::definition(symbol, vendor).unwrap_or_else(|| panic!("`{symbol}` has no body"))
    }))
}

/// All the library's modules for an arch.
fn whole_library(target: Target) -> Vec<String> {
    let vendor = Vendor::of(target);
    let stack = match vendor {
        Vendor::Amd => include_str!("amd_stack.ll"),
        Vendor::Nvidia => include_str!("nvidia_stack.ll"),
    };
    vec![
        for_vendor(vendor),
        all_atomics(vendor),
        geometry::definitions(vendor),
        header(vendor).to_owned(),
        waves::definitions(vendor),
        for_arch(target),
        stack.to_owned(),
        include_str!("bfloat.ll").to_owned(),
    ]
}

/// Runs `test` on a module with every function of the `texts`, whether in use or not.
fn with_all_of(
    texts: impl Fn(Target) -> Vec<String>,
    arch: &str,
    test: impl FnOnce(&Module<'_>) -> Result<()>,
) -> Result<()> {
    with_module("", arch, |module| {
        module.take_target_from_machine();
        for text in texts(arch.parse().expect("an arch")) {
            module.link(text.replace("linkonce_odr ", "").as_bytes())?;
        }
        assert_eq!(module.faults(), None, "for {arch}");
        test(module)
    })
}

/// The module calls no intrinsic that LLVM does not know, and the back end takes it.
fn assert_compiles(module: &Module<'_>, arch: &str) -> Result<()> {
    for function in module.functions() {
        let is_known = !function.is_declaration() || function.is_intrinsic();
        assert!(is_known, "{arch} calls the unknown `{}`", function.name());
    }
    // A dot product compiles only in a function that has got its features back.
    if let Ok(target @ Target::Amd(_)) = arch.parse() {
        dot_products::apply(module, target);
    }
    assert!(!module.emit()?.is_empty(), "{arch} gets no code");
    Ok(())
}

#[test]
fn each_function_is_in_the_table_of_markers() -> Result<()> {
    for arch in ["gfx1100", "sm_80"] {
        with_all_of(whole_library, arch, |module| {
            let functions = module.definitions();
            assert!(!functions.is_empty());
            for function in functions {
                let symbol = function.name();
                let is_listed = function.as_marker().is_some() || symbol.starts_with(ATOMIC_PREFIX);
                assert!(is_listed, "`{symbol}` is no marker");
            }
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn the_whole_library_compiles_for_both_vendors() -> Result<()> {
    for arch in ["gfx942", "gfx1100", "sm_80"] {
        with_all_of(whole_library, arch, |module| assert_compiles(module, arch))?;
    }
    Ok(())
}

#[test]
fn the_matrix_products_compile_for_each_family() -> Result<()> {
    for arch in ARCHS {
        with_all_of(
            |target| vec![for_arch(target)],
            arch,
            |module| assert_compiles(module, arch),
        )?;
    }
    Ok(())
}

#[test]
fn an_unknown_atomic_gets_no_body() {
    for name in ["nand_u32", "add_u8", "add"] {
        let symbol = format!("{ATOMIC_PREFIX}{name}");
        assert_eq!(atomics::definition(&symbol, Vendor::Amd), None);
    }
}
