//! Refuses what cannot run on a GPU, with an error that names the kernel and the remedy.

pub(crate) mod back_end;
pub(crate) mod intrinsics;
pub(crate) mod lds;
pub(crate) mod reach;

/// The words in a message of LLVM's, some of which may be the names of functions.
fn names_in(message: &str) -> impl Iterator<Item = &str> {
    message.split(|c: char| !c.is_alphanumeric() && !"._$".contains(c))
}

/// The names of the intrinsics in a message of LLVM's.
fn intrinsics_in(message: &str) -> impl Iterator<Item = &str> {
    names_in(message).filter(|name| name.starts_with("llvm."))
}

/// What to say of a kernel that reaches an intrinsic of another arch.
fn lacks_intrinsic(intrinsic: &str, target: rockernel_code_object::Target) -> String {
    format!(
        "uses `{intrinsic}`, which {target} does not have: put it behind a test of `arch::gfx()` or `arch::sm()`, \
         or leave {target} out of the archs"
    )
}
