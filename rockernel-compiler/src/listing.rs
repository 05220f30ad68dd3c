//! The IR and the assembly of a part, for people to read.

use std::path::Path;

use rockernel_code_object::Target;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::llvm::Module;
use crate::workarounds;

/// One part's code as text, with the source lines that it comes from.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Listing {
    /// The optimised LLVM IR.
    pub ir: String,
    /// AMD's assembly, or PTX.
    pub assembly: String,
}

/// `module` is optimised, and still has its line tables.
pub(crate) fn of(module: &Module<'_>, target: Target) -> Result<Listing> {
    let ir = String::from_iter(module.print().lines().map(with_whole_path));
    let assembly = module
        .parse_another(ir.as_bytes())?
        .emit_commented_assembly()?;
    Ok(Listing {
        assembly: workarounds::mend_assembly(&assembly, target)?,
        ir,
    })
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
