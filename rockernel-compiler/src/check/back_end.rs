//! Names the kernel that made the back end give up or crash.
//!
//! The back end alone knows which intrinsics an arch has, and it says so without naming a kernel or a line.

use std::collections::BTreeMap;

use rockernel_code_object::Target;

use crate::analysis::reach::Reach;
use crate::error::Error;
use crate::kernel::Kernel;
use crate::llvm::Module;

/// Whether a function is a vendor's intrinsic, other than those that every kernel uses.
fn is_not_universal(name: &str) -> bool {
    const UNIVERSAL: [&str; 6] = [
        "workitem.id",
        "workgroup.id",
        "dispatch.ptr",
        "endpgm",
        "read.ptx.sreg",
        "exit",
    ];
    let rest = name
        .strip_prefix("llvm.amdgcn.")
        .or(name.strip_prefix("llvm.nvvm."));
    rest.is_some_and(|rest| !UNIVERSAL.iter().any(|start| rest.starts_with(start)))
}

/// Whether an error is one that some kernel's code may have caused in the back end.
pub(crate) fn can_explain(error: &Error) -> bool {
    matches!(
        error,
        Error::GaveUp { .. } | Error::Died { is_crash: true, .. }
    )
}

/// For each function, the first kernel that reaches it, and the calls that lead there.
fn users(module: &Module<'_>, kernels: &[Kernel]) -> BTreeMap<String, (String, String)> {
    let mut users = BTreeMap::new();
    for Kernel { listing, .. } in kernels {
        let Some(reach) = module.function(&listing.symbol).map(Reach::from) else {
            continue;
        };
        for function in reach.globals().filter(|global| global.is_function()) {
            users
                .entry(function.name())
                .or_insert_with(|| (listing.name.clone(), reach.chain(function)));
        }
    }
    users
}

/// `error` with the kernel that is to blame, if one can be found. The module is as the back end got it.
pub(crate) fn explain(
    error: Error,
    module: &Module<'_>,
    kernels: &[Kernel],
    target: Target,
) -> Error {
    let users = users(module, kernels);
    let reason = match &error {
        Error::GaveUp { reason } => reason.clone(),
        other => other.to_string(),
    };
    let is_name = |c: char| c.is_alphanumeric() || "._$".contains(c);
    let words: Vec<&str> = reason.split(|c| !is_name(c)).collect();
    // The back end names an intrinsic without the types that end its name.
    let intrinsic = words
        .iter()
        .filter(|word| word.starts_with("llvm."))
        .find_map(|word| {
            let named = users.get(*word);
            let overloaded = || {
                users
                    .iter()
                    .find(|(name, _)| name.starts_with(&format!("{word}.")))
                    .map(|(_, user)| user)
            };
            Some((word, named.or_else(overloaded)?))
        });
    if let Some((intrinsic, (kernel, chain))) = intrinsic {
        return Error::Kernel(format!(
            "kernel `{kernel}` uses `{intrinsic}`, which {target} does not have: put it behind a test of \
             `arch::gfx()` or `arch::sm()`, or leave {target} out of the archs{chain}"
        ));
    }
    if matches!(error, Error::Died { .. }) {
        let suspects = users.iter().filter(|(name, _)| is_not_universal(name));
        let suspects = suspects
            .map(|(name, (kernel, chain))| format!("\n  kernel `{kernel}` uses `{name}`{chain}"));
        return Error::Kernel(format!(
            "the kernels cannot be compiled for {target}: {reason}. If {target} lacks one of the intrinsics \
             below, put it behind a test of `arch::gfx()` or `arch::sm()`; otherwise please report this{}",
            suspects.collect::<String>()
        ));
    }
    match words.iter().find_map(|word| users.get(*word)) {
        Some((kernel, chain)) => Error::Kernel(format!(
            "kernel `{kernel}` cannot be compiled for {target}: {}{chain}",
            reason.trim()
        )),
        None => error,
    }
}
