//! The costly switches, which only a part that shows a fault's pattern gets.
//!
//! LLVM reads some of them once for a process. So the compiler refuses such a part with [`Error::NeedsRemedy`], and the
//! [child](crate::Child) starts another process that has the switch.

use std::ffi::CStr;

use rockernel_code_object::Target;
use serde::{Deserialize, Serialize};

use super::Workaround;
use super::amdgpu::{partial_spills, sdwa};
use crate::error::{Error, Result};
use crate::llvm::TemporaryOption;

/// A switch of LLVM's that keeps a fault out of the code, and costs too much for every kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub enum Remedy {
    /// No shift or mask is merged into its user.
    NoSdwa,
    /// Registers come from the basic allocator, which splits no live range.
    BasicAllocator,
}

impl Remedy {
    /// In the order of the back end's passes, since a remedy changes all that follows it.
    const ALL: [Self; 2] = [Self::NoSdwa, Self::BasicAllocator];

    pub(crate) fn llvm_options(self) -> &'static [&'static CStr] {
        match self {
            Self::NoSdwa => &[c"-amdgpu-sdwa-peephole=0"],
            Self::BasicAllocator => &[c"-sgpr-regalloc=basic", c"-vgpr-regalloc=basic"],
        }
    }

    fn workaround(self) -> Workaround {
        match self {
            Self::NoSdwa => Workaround::Sdwa,
            Self::BasicAllocator => Workaround::PartialSpills,
        }
    }
}

/// Fails if an object file needs a remedy other than those that it was made with.
///
/// `text_with` compiles the same code to text while an option holds.
pub(crate) fn check(
    object: &[u8],
    target: Target,
    made_with: &[Remedy],
    text_with: impl Fn(TemporaryOption) -> Result<String>,
) -> Result<()> {
    let Some(target) = target.amd() else {
        return Ok(());
    };
    for remedy in Remedy::ALL {
        if made_with.contains(&remedy) || !remedy.workaround().is_on() {
            continue;
        }
        let is_needed = match remedy {
            Remedy::NoSdwa => sdwa::search::may_be_wrong(object, target.arch, &text_with)?,
            Remedy::BasicAllocator => partial_spills::may_be_wrong(object, &text_with)?,
        };
        if is_needed {
            return Err(Error::NeedsRemedy(remedy));
        }
    }
    Ok(())
}
