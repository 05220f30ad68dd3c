//! What the unit tests share.

use crate::error::Result;
use crate::llvm::{self, Module};
use crate::{Compiler, Options, compiler};

/// Runs `test` on a module that is read from text, for one arch.
pub(crate) fn with_module<T>(
    ir: &str,
    arch: &str,
    test: impl FnOnce(&Module<'_>) -> Result<T>,
) -> Result<T> {
    let toolchain = rockernel_toolchain::Compiler::active().expect("rustc can build kernels");
    Compiler::load(Options::new(
        toolchain.llvm_library().expect("rustc has a libLLVM"),
    ))?;
    let target = arch.parse().expect("an arch");
    llvm::with_context(|context| {
        let module = compiler::read(context, ir.as_bytes(), target)?;
        module.take_target_from_machine();
        test(&module)
    })
}
