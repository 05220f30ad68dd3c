//! AMD or NVIDIA.

use rockernel_code_object::Target;

/// rustc runs once for each vendor: one AMD module serves all AMD archs, but not NVIDIA, whose stack
/// is in another address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize, serde::Serialize)]
pub enum Vendor {
    /// AMD.
    Amd,
    /// NVIDIA.
    Nvidia,
}

impl Vendor {
    /// Whose GPU a target is.
    pub fn of(target: Target) -> Self {
        if target.amd().is_some() {
            Self::Amd
        } else {
            Self::Nvidia
        }
    }

    /// The target's name for rustc and LLVM.
    pub fn triple(self) -> &'static str {
        match self {
            Self::Amd => "amdgcn-amd-amdhsa",
            Self::Nvidia => "nvptx64-nvidia-cuda",
        }
    }

    /// The processor that the work shared by all of the vendor's archs assumes.
    pub fn baseline(self) -> &'static str {
        match self {
            Self::Amd => "gfx900",
            Self::Nvidia => "sm_70",
        }
    }
}
