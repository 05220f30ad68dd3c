//! The compiler's options, from the settings that rockernel's contributors and tests use.

use rockernel_compiler::Options;
use rockernel_settings::internal::{
    LLVM_LIBRARY, PRINT_AFTER, SKIP_PASSES, SKIP_WORKAROUNDS, VERIFY_PASSES,
};
use rockernel_toolchain::Compiler;

use crate::error::{Error, Result};
use crate::package::Package;
use crate::rustc::Inputs;

pub(crate) fn read(package: &Package, compiler: &Compiler, inputs: &mut Inputs) -> Result<Options> {
    inputs.setting(LLVM_LIBRARY);
    let mut options = Options::new(compiler.llvm_library()?);
    options.verify_each = inputs
        .setting(VERIFY_PASSES)
        .is_some_and(|value| value != "0");

    // Each list is checked as soon as it is read, so that an error can name its variable.
    options.skipped_workarounds = names(inputs, SKIP_WORKAROUNDS);
    check(&options, SKIP_WORKAROUNDS)?;
    options.skipped_passes = names(inputs, SKIP_PASSES);
    check(&options, SKIP_PASSES)?;
    options.print_after = names(inputs, PRINT_AFTER);
    check(&options, PRINT_AFTER)?;

    for (variable, skipped) in [
        (SKIP_WORKAROUNDS, &options.skipped_workarounds),
        (SKIP_PASSES, &options.skipped_passes),
    ] {
        if !skipped.is_empty() {
            inputs.warn(format!(
                "{variable} leaves out {}, so these kernels may be wrong",
                skipped.join(", ")
            ));
        }
    }
    if !options.print_after.is_empty() {
        options.print_folder = package.target_dir().join("rockernel/ir");
        inputs.warn(format!(
            "{PRINT_AFTER} writes the IR to {}",
            options.print_folder.display()
        ));
    }
    Ok(options)
}

/// A list with commas.
fn names(inputs: &mut Inputs, variable: &str) -> Vec<String> {
    let list = inputs.setting(variable).unwrap_or_default();
    let names = list
        .split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty());
    names.map(String::from).collect()
}

fn check(options: &Options, variable: &'static str) -> Result<()> {
    options
        .check()
        .map_err(|source| Error::Setting { variable, source })
}
