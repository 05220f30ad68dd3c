//! The bundle: a kernel crate's images for every target, and what the host must know of them.
//!
//! `docs/bundle-format.md` defines the bytes.

mod read;
mod write;

use std::fmt;

use crate::{Conditions, Format, Reason, Target};

const FORMAT: Format = Format::Bundle;
const HEADER_BYTES: usize = 24;
/// Records, and images inside them, start at multiples of this.
const ALIGNMENT: usize = 8;

const MAX_BYTES: u64 = 1 << 31;
const MAX_RECORDS: u64 = 1 << 18;
const MAX_STRING_BYTES: u64 = 1 << 16;

/// The kinds of record.
mod tag {
    pub const CRATE: u32 = 1;
    pub const KERNEL: u32 = 2;
    pub const STATIC: u32 = 3;
    pub const IMAGE: u32 = 4;
    pub const SKIPPED: u32 = 5;
    pub const FAST_ENTRY: u32 = 6;
    /// Set in the tag of a later kind of record that a reader must not pass over.
    pub const REQUIRED: u32 = 1 << 31;
}

/// A kernel crate, built for any number of targets.
///
/// The limits are 2 GiB in all, 2¹⁸ records (kernels, statics and images), and 64 KiB a string.
///
/// ```
/// use rockernel_code_object::{Bundle, Image};
///
/// let images = vec![Image { target: "sm_70".parse()?, bytes: b".version 6.0" }];
/// let bytes = Bundle { crate_name: "kernels".into(), images, ..Bundle::default() }.to_bytes()?;
///
/// let bundle = Bundle::parse(&bytes)?;
/// assert!(bundle.image_for("sm_90".parse()?).is_some());
/// assert!(bundle.image_for("gfx1100".parse()?).is_none());
/// # Ok::<(), rockernel_code_object::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bundle<'a> {
    /// The kernel crate's name.
    pub crate_name: String,
    /// The version of the interface between host and device that the kernels were built for.
    pub abi_version: u32,
    /// Why no kernels were built, as for an editor or docs.rs. A launch reports it.
    pub skipped: Option<String>,
    /// The kernels, which every image has.
    pub kernels: Vec<KernelEntry>,
    /// Second entries of kernels. Those with conditions that this release does not know are left out.
    pub fast_entries: Vec<FastEntry>,
    /// The statics that the host can reach, which every image has.
    pub statics: Vec<StaticEntry>,
    /// The code. Images for targets that this release does not know are left out.
    pub images: Vec<Image<'a>>,
}

/// A kernel of a [`Bundle`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Deserialize, serde::Serialize)]
pub struct KernelEntry {
    /// Its Rust path, with generic arguments.
    pub name: String,
    /// Its name in the images.
    pub symbol: String,
    /// A hash of its signature as the device sees it.
    pub fingerprint: u64,
    /// The size of its argument block.
    pub argument_bytes: u32,
    /// The workgroup shape that it fixes, if any.
    pub workgroup_size: Option<[u32; 3]>,
    /// The depth of stack beyond which it reports an overflow, in bytes a work-item.
    pub stack_bytes: u32,
    /// The stack that it needs on top of `stack_bytes`, to reach its next check of the depth.
    pub stack_reserve: u32,
    /// The services that it uses, as bits that `abi_version` defines.
    pub uses: u32,
    /// The mutable statics that it can reach, in the order of their symbols. A bundle of release 0.1.0 lists none.
    pub statics: Vec<StaticUse>,
}

impl KernelEntry {
    /// Adds the statics that the same kernel uses in another image. A static is written if either image writes it.
    pub fn add_statics(&mut self, others: Vec<StaticUse>) {
        self.statics.extend(others);
        // A static's write sorts before its read, so it is the one that stays.
        self.statics
            .sort_by(|a, b| (&a.symbol, b.is_written).cmp(&(&b.symbol, a.is_written)));
        self.statics.dedup_by(|a, b| a.symbol == b.symbol);
    }
}

/// A mutable static that a kernel can reach.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Deserialize, serde::Serialize)]
pub struct StaticUse {
    /// The [`StaticEntry::symbol`] of a static that the host can reach. Any other has a name that is unique in the
    /// bundle, and that no image need have.
    pub symbol: String,
    /// Whether the kernel may write it. Else it only reads it.
    pub is_written: bool,
}

/// A further entry of a kernel, which does the same in less time but only for some launches.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Deserialize, serde::Serialize)]
pub struct FastEntry {
    /// The kernel's name.
    pub kernel: String,
    /// The entry's name in the images.
    pub symbol: String,
    /// Whether it is in NVIDIA's images. Else it is in AMD's.
    pub nvidia: bool,
    /// What a launch must satisfy. Running the entry on any other is undefined behaviour.
    pub conditions: Conditions,
    /// What each requirement among them is for, in their order. A bundle of release 0.1.0 gives none.
    pub reasons: Vec<Reason>,
}

impl FastEntry {
    /// Which of its kernel's fast entries it is.
    pub fn kind(&self) -> FastKind {
        FastKind::of_symbol(&self.symbol).unwrap_or(FastKind::Exact)
    }
}

/// The fast entries that a kernel may have. A launch takes the first whose conditions it meets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FastKind {
    /// Its conditions include estimates, which a launch may fail although it is in bounds.
    Estimated,
    /// A check is among its conditions only if the host can decide it exactly.
    Exact,
    /// It is like the exact one, with AMD's 64-bit addresses for buffers of 4 GiB and more.
    Wide,
}

impl FastKind {
    /// All of them, in the order in which a launch tries them.
    pub const ALL: [Self; 3] = [Self::Estimated, Self::Exact, Self::Wide];

    /// The symbol of this entry of the kernel whose general entry is `general`. No general entry has a `$`.
    pub fn symbol(self, general: &str) -> String {
        format!("{general}{}", self.suffix())
    }

    /// The kind of the entry with a symbol, unless that is a general entry.
    pub fn of_symbol(symbol: &str) -> Option<Self> {
        let suffix = &symbol[symbol.find('$')?..];
        Self::ALL.into_iter().find(|kind| kind.suffix() == suffix)
    }

    /// What reports call it.
    pub fn name(self) -> &'static str {
        &self.suffix()[1..]
    }

    fn suffix(self) -> &'static str {
        match self {
            Self::Estimated => "$estimated",
            Self::Exact => "$fast",
            Self::Wide => "$wide",
        }
    }
}

/// A static of a [`Bundle`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Deserialize, serde::Serialize)]
pub struct StaticEntry {
    /// Its Rust path.
    pub name: String,
    /// Its name in the images.
    pub symbol: String,
    /// Its size in bytes.
    pub size: u64,
    /// A hash of its type as the device sees it.
    pub fingerprint: u64,
}

/// The code for one target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Image<'a> {
    /// What it is built for.
    pub target: Target,
    /// A code object for AMD, and PTX text for NVIDIA.
    pub bytes: &'a [u8],
}

impl fmt::Debug for Image<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} bytes)", self.target, self.bytes.len())
    }
}

impl<'a> Bundle<'a> {
    /// The first bytes of every bundle.
    pub const MAGIC: [u8; 8] = *b"RKBUNDLE";

    /// The format version that this release writes, and the newest that it reads.
    pub const VERSION: u32 = 1;

    /// A bundle that stands in for kernels that were not built.
    pub fn skipped(crate_name: &str, reason: &str) -> Self {
        Self {
            crate_name: crate_name.into(),
            skipped: Some(reason.into()),
            ..Self::default()
        }
    }

    /// The fast entries that a kernel has in the images for a device, in the order in which a launch tries them.
    pub fn fast_entries_of(&self, kernel: &str, device: Target) -> Vec<&FastEntry> {
        let nvidia = device.amd().is_none();
        let all = self.fast_entries.iter();
        Vec::from_iter(all.filter(|entry| entry.kernel == kernel && entry.nvidia == nvidia))
    }

    /// The [exact](FastKind::Exact) one among those, which every build makes.
    pub fn fast_entry(&self, kernel: &str, device: Target) -> Option<&FastEntry> {
        let mut all = self.fast_entries_of(kernel, device).into_iter();
        all.find(|entry| entry.kind() == FastKind::Exact)
    }

    /// The image that suits a device best, by [`Target::best_of`].
    pub fn image_for(&self, device: Target) -> Option<&Image<'a>> {
        self.images
            .get(device.best_of(self.images.iter().map(|image| image.target))?)
    }
}
