//! The choice of checks.

use std::ops::BitOr;
use std::str::FromStr;

/// A set of the emulator's optional checks. Combine them with `|`.
///
/// It parses as `ROCKERNEL_CHECK` does: `all`, `none`, or a list such as `race,barrier`.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub struct Checks(u8);

impl Checks {
    /// Only bounds, lifetimes and alignment, which are always checked.
    pub const NONE: Self = Self(0);
    /// Data races in LDS and global memory.
    pub const RACE: Self = Self(1);
    /// Reads of LDS and global memory that nothing has written.
    pub const UNINITIALISED: Self = Self(2);
    /// Barriers that only some work-items of a workgroup reach.
    pub const BARRIER: Self = Self(4);
    /// Every check.
    pub const ALL: Self = Self(7);

    /// Whether it has every check of `other`.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Its checks that `other` does not have.
    #[must_use]
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Checks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A word that names no check.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("there is no check `{0}`: use `all`, `none`, or some of `race,uninitialised,barrier`")]
pub struct UnknownCheck(String);

impl FromStr for Checks {
    type Err = UnknownCheck;

    fn from_str(list: &str) -> Result<Self, UnknownCheck> {
        list.split(',').try_fold(Self::NONE, |checks, word| {
            let named = match rockernel_settings::forms::check(word) {
                Some("none") => Self::NONE,
                Some("all") => Self::ALL,
                Some("race") => Self::RACE,
                Some("uninitialised") => Self::UNINITIALISED,
                Some("barrier") => Self::BARRIER,
                _ => return Err(UnknownCheck(word.trim().into())),
            };
            Ok(checks | named)
        })
    }
}
