//! What code is built for, and which devices run it.

mod arch;
mod occupancy;
mod parse;

use std::fmt;

pub use arch::{Arch, Family};
pub use occupancy::{Limiter, Occupancy, Resources};

/// What an image is built for, or what a device is.
///
/// ```
/// use rockernel_code_object::Target;
///
/// let device: Target = "gfx942:sramecc+:xnack-".parse()?;
/// assert!("gfx942".parse::<Target>()?.runs_on(device));
/// assert!(!"gfx942:xnack+".parse::<Target>()?.runs_on(device));
/// # Ok::<(), rockernel_code_object::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    /// An AMD processor and its modes.
    Amd(AmdTarget),
    /// An NVIDIA compute capability, as ten times the major plus the minor: 80 for `sm_80`.
    Nvidia(u32),
}

/// The archs that the emulator runs. The first is its default.
pub const EMULATED: [&str; 2] = ["gfx1100", "gfx942"];

/// An AMD processor and its modes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AmdTarget {
    /// The processor.
    pub arch: Arch,
    /// Whether `sramecc` is on. `None` is code that runs either way.
    pub sramecc: Option<bool>,
    /// Whether `xnack` is on. `None` is code that runs either way.
    pub xnack: Option<bool>,
    /// Whether an RDNA processor runs waves of 64 in place of 32. Never set for the others.
    pub wave64: bool,
}

/// What release builds cover unless told otherwise: the processors that ROCm supports or is
/// commonly run on.
const COMMON_AMD: [&str; 16] = [
    "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100",
    "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1200", "gfx1201",
];

impl Target {
    /// The AMD targets of a release build.
    pub fn common_amd() -> impl Iterator<Item = Self> {
        COMMON_AMD
            .into_iter()
            .filter_map(Arch::from_name)
            .map(Self::from)
    }

    /// The AMD half, if this is an AMD target.
    pub fn amd(self) -> Option<AmdTarget> {
        match self {
            Self::Amd(target) => Some(target),
            Self::Nvidia(_) => None,
        }
    }

    /// The lanes of a wave.
    pub fn wave_size(self) -> u32 {
        self.amd().map_or(32, AmdTarget::wave_size)
    }

    /// LLVM's `target-cpu`: the name without features.
    pub fn llvm_cpu(self) -> String {
        match self {
            Self::Amd(target) => target.arch.to_string(),
            Self::Nvidia(_) => self.to_string(),
        }
    }

    /// LLVM's `target-features`, such as `+sramecc,-xnack,+wavefrontsize64`. Empty for NVIDIA.
    pub fn llvm_features(self) -> String {
        let Self::Amd(target) = self else {
            return String::new();
        };
        let modes = target.modes().map(|(name, sign)| format!("{sign}{name},"));
        format!(
            "{}+wavefrontsize{}",
            modes.collect::<String>(),
            target.wave_size()
        )
    }

    /// Whether an image for this target runs on `device`.
    ///
    /// A mode that the image sets must be the device's, as in HIP. The wave size is a property of
    /// each kernel and not of the device, so it plays no part. PTX runs on every later GPU.
    pub fn runs_on(self, device: Self) -> bool {
        match (self, device) {
            (Self::Amd(image), Self::Amd(device)) => {
                image.arch.covers(device.arch)
                    && (image.sramecc.is_none() || image.sramecc == device.sramecc)
                    && (image.xnack.is_none() || image.xnack == device.xnack)
            }
            (Self::Nvidia(image), Self::Nvidia(device)) => image <= device,
            _ => false,
        }
    }

    /// The position of the image that suits this device best, if any runs on it.
    ///
    /// For PTX that is the highest capability not above the device's. For AMD the exact processor
    /// beats a generic one, then the device's wave size wins, then the image that sets more modes.
    /// Of equals the first wins.
    pub fn best_of(self, images: impl IntoIterator<Item = Self>) -> Option<usize> {
        let fit = |image: Self| match image {
            Self::Nvidia(capability) => (true, true, capability),
            Self::Amd(amd) => (
                !amd.arch.is_generic(),
                image.wave_size() == self.wave_size(),
                amd.modes().count() as u32,
            ),
        };
        let runnable = images
            .into_iter()
            .enumerate()
            .filter(|(_, image)| image.runs_on(self));
        let best = runnable.min_by_key(|&(_, image)| std::cmp::Reverse(fit(image)));
        best.map(|(position, _)| position)
    }
}

impl AmdTarget {
    /// The lanes of a wave.
    pub fn wave_size(self) -> u32 {
        if self.wave64 {
            64
        } else {
            self.arch.default_wave_size()
        }
    }

    /// The modes that are set, each with its sign, in the order that AMD's tools print them.
    fn modes(self) -> impl Iterator<Item = (&'static str, char)> {
        [("sramecc", self.sramecc), ("xnack", self.xnack)]
            .into_iter()
            .filter_map(|(name, on)| Some((name, if on? { '+' } else { '-' })))
    }
}

impl From<Arch> for AmdTarget {
    fn from(arch: Arch) -> Self {
        Self {
            arch,
            sramecc: None,
            xnack: None,
            wave64: false,
        }
    }
}

impl From<Arch> for Target {
    fn from(arch: Arch) -> Self {
        Self::Amd(arch.into())
    }
}

impl From<AmdTarget> for Target {
    fn from(target: AmdTarget) -> Self {
        Self::Amd(target)
    }
}

impl fmt::Display for AmdTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let modes: String = self
            .modes()
            .map(|(name, sign)| format!(":{name}{sign}"))
            .collect();
        let wave = if self.wave64 { ":wave64" } else { "" };
        f.pad(&format!("{}{modes}{wave}", self.arch))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Amd(target) => fmt::Display::fmt(target, f),
            Self::Nvidia(capability) => f.pad(&format!("sm_{capability}")),
        }
    }
}

impl serde::Serialize for Target {
    fn serialize<S: serde::Serializer>(
        &self,
        serializer: S,
    ) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Target {
    fn deserialize<D: serde::Deserializer<'de>>(
        deserializer: D,
    ) -> std::result::Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}

impl fmt::Debug for AmdTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
