//! Links AMD object files into a code object, with the toolchain's own lld.

use std::path::Path;
use std::process::Command;

use rockernel_code_object::Target;

use crate::error::{Error, Result};

/// The symbol table stays: the ROCm loader finds kernels and statics through `.symtab`. Each object leaves
/// a metadata note, and HIP's `comgr` merges them.
pub(crate) fn code_object(
    linker: &Path,
    objects: &[&[u8]],
    target: Target,
    folder: &Path,
) -> Result<Vec<u8>> {
    let path = |end: String| folder.join(format!("{target}.{end}").replace(':', "_"));
    let inputs = Vec::from_iter((0..objects.len()).map(|index| path(format!("{index}.o"))));
    let output = path("hsaco".into());
    for (input, object) in inputs.iter().zip(objects) {
        std::fs::write(input, object).map_err(Error::io(input))?;
    }
    let mut lld = Command::new(linker);
    // Without `--no-undefined`, a missing symbol would fail only when a GPU loads the kernel.
    lld.args(["-shared", "--no-undefined", "--threads=1"])
        .args(&inputs)
        .arg("-o")
        .arg(&output);
    let run = lld.output().map_err(Error::io(linker))?;
    if !run.status.success() {
        let output = String::from_utf8_lossy(&run.stderr).into_owned();
        return Err(Error::Link {
            target: target.to_string(),
            output,
        });
    }
    let linked = std::fs::read(&output).map_err(Error::io(&output))?;
    inputs
        .iter()
        .chain([&output])
        .try_for_each(|path| std::fs::remove_file(path).map_err(Error::io(path)))?;
    Ok(linked)
}
