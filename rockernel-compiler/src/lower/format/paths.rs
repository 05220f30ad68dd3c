//! Takes the demangled paths of formatting functions apart.

use rockernel_device::abi::symbols::{CRATE, KnownType};
use rockernel_device::services::text::Style;

use crate::analysis::reach::demangle;
use crate::llvm::Value;

/// A method of one of `core::fmt`'s traits: `<TYPE as core::fmt::TRAIT>::METHOD`.
pub(super) struct TraitMethod<'a> {
    pub ty: &'a str,
    pub trait_name: &'a str,
    pub method: &'a str,
}

impl<'a> TraitMethod<'a> {
    pub(super) fn parse(path: &'a str) -> Option<Self> {
        let (head, method) = path.strip_prefix('<')?.rsplit_once(">::")?;
        let (ty, trait_name) = head.rsplit_once(" as core::fmt::")?;
        Some(Self {
            ty,
            trait_name,
            method: without_suffix(method),
        })
    }
}

/// What a `fmt` method formats, and how.
pub(super) struct FmtMethod {
    pub ty: String,
    pub style: Style,
}

impl FmtMethod {
    pub(super) fn of(function: Value<'_>) -> Option<Self> {
        let path = function.is_function().then(|| demangle(&function.name()))?;
        Self::parse(&path)
    }

    pub(super) fn parse(path: &str) -> Option<Self> {
        let found = TraitMethod::parse(path).filter(|found| found.method == "fmt")?;
        Some(Self {
            ty: found.ty.to_owned(),
            style: Style::named(found.trait_name)?,
        })
    }
}

/// A name without what LLVM adds to that of a copy, such as `.12`.
pub(super) fn without_suffix(name: &str) -> &str {
    name.split_once('.').map_or(name, |(stem, _)| stem)
}

pub(super) fn is_in_device_library(path: &str) -> bool {
    path.strip_prefix(CRATE)
        .is_some_and(|rest| rest.starts_with("::"))
}

/// What follows the type in `<TYPE>::METHOD` or `<TYPE as TRAIT>::METHOD`, if the type is this one.
pub(super) fn method_of(owner: KnownType, path: &str) -> Option<&str> {
    let (head, method) = path.strip_prefix('<')?.split_once(">::")?;
    let ty = head.split_once(" as ").map_or(head, |(ty, _)| ty);
    let (_, name) = ty.rsplit_once("::")?;
    (is_in_device_library(ty) && name == owner.name).then_some(method)
}
