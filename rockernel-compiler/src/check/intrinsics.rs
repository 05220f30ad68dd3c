//! Refuses intrinsics that are declared or called wrongly.
//!
//! rustc takes any signature, and LLVM's optimiser assumes that it is right.

use crate::analysis::reach::Reach;
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::llvm::Module;

pub(crate) fn apply(module: &Module<'_>, kernels: &[Kernel]) -> Result<()> {
    let Some(report) = module.faults() else {
        return Ok(());
    };
    let is_name = |c: char| c.is_alphanumeric() || "._".contains(c);
    let mut names = report
        .split(|c| !is_name(c))
        .filter(|word| word.starts_with("llvm."));
    let Some(culprit) = names.find_map(|name| module.function(name)) else {
        return Err(Error::internal("checking rustc's output")(&report));
    };
    let problem = match report.lines().next().unwrap_or_default() {
        line if line.starts_with("immarg") => {
            "one of its arguments must be a literal or a constant"
        }
        line => line.trim_end_matches('!'),
    };
    let user = kernels.iter().find_map(|kernel| {
        let reach = Reach::from(module.function(&kernel.entry())?);
        let name = format!("kernel `{}`", kernel.listing.name);
        reach
            .contains(culprit)
            .then(|| (name, reach.chain(culprit)))
    });
    let (user, chain) = user.unwrap_or_else(|| ("a static".to_owned(), String::new()));
    Err(Error::Kernel(format!(
        "{user} uses `{}` wrongly: {problem}. Compare its declaration and its calls with LLVM's{chain}",
        culprit.name()
    )))
}
