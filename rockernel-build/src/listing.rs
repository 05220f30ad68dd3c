//! Leaves a target's LLVM IR and assembly beside the bundle, for `cargo rockernel inspect`.

use std::path::{Path, PathBuf};

use rockernel_code_object::Target;
use rockernel_settings::internal::LISTINGS;

use crate::error::{Error, Result};
use crate::ir::Unit;
use crate::workarounds;

/// Where the listings go, if they are wanted.
pub(crate) fn folder() -> Option<PathBuf> {
    std::env::var_os(LISTINGS)?;
    Some(std::env::var_os("OUT_DIR")?.into())
}

/// The listings of one part.
pub(crate) struct Listing {
    assembly: Vec<u8>,
    ir: Vec<u8>,
}

/// `None` if no listings are wanted. `unit` is optimised, and still has its line tables.
pub(crate) fn of(unit: &Unit<'_>, target: Target) -> Result<Option<Listing>> {
    if folder().is_none() {
        return Ok(None);
    }
    let ir = unit.module.print_to_string();
    let ir: String = ir.to_string_lossy().lines().map(with_whole_path).collect();
    let assembly = unit.assembly(&ir)?;
    let assembly = workarounds::mend_assembly(&String::from_utf8_lossy(&assembly), target)?;
    Ok(Some(Listing {
        assembly: assembly.into_bytes(),
        ir: ir.into_bytes(),
    }))
}

/// Puts a form feed between the parts, each of which numbers its own metadata.
pub(crate) fn write<'a>(target: Target, parts: impl Iterator<Item = &'a Listing>) -> Result<()> {
    let Some(folder) = folder() else {
        return Ok(());
    };
    let (assembly, ir): (Vec<&[u8]>, Vec<&[u8]>) =
        parts.map(|part| (&*part.assembly, &*part.ir)).unzip();
    for (extension, parts) in [("s", assembly), ("ll", ir)] {
        let path = folder.join(format!("{target}.{extension}"));
        std::fs::write(&path, parts.join(&b'\x0c')).map_err(Error::io(&path))?;
    }
    Ok(())
}

/// Moves a `DIFile`'s directory into its name, which is all that the assembly's comments give.
fn with_whole_path(line: &str) -> String {
    match line.splitn(5, '"').collect::<Vec<_>>()[..] {
        [start, file, between, folder, end] if start.ends_with("!DIFile(filename: ") => {
            let path = Path::new(folder).join(file);
            format!("{start}\"{}\"{between}\"\"{end}\n", path.display())
        }
        _ => format!("{line}\n"),
    }
}
