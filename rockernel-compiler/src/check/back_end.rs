//! Names the kernel that made the back end give up or crash.
//!
//! The back end alone knows which intrinsics an arch has, and it says so without naming a kernel or a line.

use std::collections::BTreeMap;

use rockernel_code_object::Target;

use super::{intrinsics_in, names_in};
use crate::analysis::reach::Reach;
use crate::error::Error;
use crate::kernel::Kernel;
use crate::llvm::Module;

/// How the names of the vendors' intrinsics go on that every arch has, and that nearly every kernel uses.
const UNIVERSAL: [&str; 6] = [
    "workitem.id",
    "workgroup.id",
    "dispatch.ptr",
    "endpgm",
    "read.ptx.sreg",
    "exit",
];

/// The first kernel that reaches some function.
struct User {
    kernel: String,
    /// The calls that lead from the kernel to the function, as lines for the end of a message.
    chain: String,
}

/// The user of each function, by the function's name.
type Users = BTreeMap<String, User>;

/// Whether an error is one that some kernel's code may have caused in the back end.
pub(crate) fn can_explain(error: &Error) -> bool {
    matches!(
        error,
        Error::GaveUp { .. } | Error::Died { is_crash: true, .. }
    )
}

/// `error` with the kernel that is to blame, if one can be found. The module is as the back end got it.
///
/// It looks in LLVM's message only for the names of functions, so the wording around them does not matter.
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
    for intrinsic in intrinsics_in(&reason) {
        if let Some(User { kernel, chain }) = user_of_intrinsic(&users, intrinsic) {
            let problem = super::lacks_intrinsic(intrinsic, target);
            return Error::Kernel(format!("kernel `{kernel}` {problem}{chain}"));
        }
    }
    // LLVM 23 often says only that some intrinsic is not supported.
    if matches!(error, Error::Died { .. }) || reason.contains("intrinsic") {
        return Error::Kernel(format!(
            "the kernels cannot be compiled for {target}: {}. If {target} lacks one of the intrinsics \
             below, put it behind a test of `arch::gfx()` or `arch::sm()`; otherwise please report this{}",
            reason.trim(),
            suspects(&users)
        ));
    }
    match names_in(&reason).find_map(|name| users.get(name)) {
        Some(User { kernel, chain }) => Error::Kernel(format!(
            "kernel `{kernel}` cannot be compiled for {target}: {}{chain}",
            reason.trim()
        )),
        None => error,
    }
}

fn users(module: &Module<'_>, kernels: &[Kernel]) -> Users {
    let mut users = Users::new();
    for Kernel { listing, .. } in kernels {
        let Some(reach) = module.function(&listing.symbol).map(Reach::from) else {
            continue;
        };
        for function in reach.globals().filter(|global| global.is_function()) {
            users.entry(function.name()).or_insert_with(|| User {
                kernel: listing.name.clone(),
                chain: reach.chain(function),
            });
        }
    }
    users
}

/// The back end names an overloaded intrinsic without the types that end its name.
fn user_of_intrinsic<'a>(users: &'a Users, intrinsic: &str) -> Option<&'a User> {
    if let Some(user) = users.get(intrinsic) {
        return Some(user);
    }
    let stem = format!("{intrinsic}.");
    let (_, user) = users.iter().find(|(name, _)| name.starts_with(&stem))?;
    Some(user)
}

/// A line for each intrinsic in use that some arch may lack. A crash names none itself.
fn suspects(users: &Users) -> String {
    let suspects = users.iter().filter(|(name, _)| may_be_missing(name));
    String::from_iter(suspects.map(|(name, User { kernel, chain })| {
        format!("\n  kernel `{kernel}` uses `{name}`{chain}")
    }))
}

/// Whether a function is a vendor's intrinsic, other than the [`UNIVERSAL`] ones.
fn may_be_missing(name: &str) -> bool {
    let rest = name
        .strip_prefix("llvm.amdgcn.")
        .or(name.strip_prefix("llvm.nvvm."));
    rest.is_some_and(|rest| !UNIVERSAL.iter().any(|start| rest.starts_with(start)))
}

#[cfg(test)]
mod tests {
    use rockernel_code_object::KernelEntry;

    use super::*;
    use crate::error::Result;
    use crate::testing::with_module;

    const KERNEL: &str = "
        define amdgpu_kernel void @swap(ptr addrspace(1) %out) {
          %x = call i32 @llvm.amdgcn.workitem.id.x()
          %other = call i32 @llvm.amdgcn.permlane64.i32(i32 %x)
          store i32 %other, ptr addrspace(1) %out
          ret void
        }";

    /// The explanation of the error that `fail` gives for a module with one kernel, `swap`.
    fn explained(ir: &str, fail: impl FnOnce(&Module<'_>) -> Error) -> Result<String> {
        let kernel = Kernel {
            listing: KernelEntry {
                name: "kernels::swap".to_owned(),
                symbol: "swap".to_owned(),
                ..KernelEntry::default()
            },
            options: 0,
            shared_bytes: 0,
        };
        let target = "gfx900".parse().expect("an arch");
        with_module(ir, "gfx900", |module| {
            Ok(explain(fail(module), module, &[kernel], target).to_string())
        })
    }

    #[test]
    fn an_intrinsic_is_found_without_its_types() -> Result<()> {
        let reason = "Cannot select: intrinsic %llvm.amdgcn.permlane64".to_owned();
        let message = explained(KERNEL, |_| Error::GaveUp { reason })?;
        let start =
            "kernel `kernels::swap` uses `llvm.amdgcn.permlane64`, which gfx900 does not have";
        assert!(message.starts_with(start), "{message}");
        Ok(())
    }

    #[test]
    fn a_crash_lists_only_the_intrinsics_that_an_arch_may_lack() -> Result<()> {
        let message = explained(KERNEL, |_| Error::Died {
            how: "crashed".to_owned(),
            is_crash: true,
        })?;
        assert!(message.contains("uses `llvm.amdgcn.permlane64.i32`"));
        assert!(!message.contains("workitem"), "{message}");
        Ok(())
    }

    #[test]
    fn the_kernel_is_found_in_what_the_back_end_says_of_a_function() -> Result<()> {
        let too_much_lds = "
            @tile = addrspace(3) global [70000 x i8] undef
            define amdgpu_kernel void @swap() {
              store volatile i8 0, ptr addrspace(3) @tile
              ret void
            }";
        let message = explained(too_much_lds, |module| {
            module.copy().emit().expect_err("the back end refuses it")
        })?;
        let start = "kernel `kernels::swap` cannot be compiled for gfx900";
        assert!(message.starts_with(start), "{message}");
        Ok(())
    }
}
