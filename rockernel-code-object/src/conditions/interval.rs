//! A run of integers that wrap.

/// The numbers from `low` to `high`, both included. It is never empty.
///
/// If `low` is the greater, the interval *crosses zero*: `low` is a negative `i64`, and the numbers are those from
/// there to `high`, wrapped to the width of the operation that gave them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    /// The first.
    pub low: u64,
    /// The last.
    pub high: u64,
}

impl Interval {
    /// One number.
    pub const fn point(value: u64) -> Self {
        Self {
            low: value,
            high: value,
        }
    }

    /// Every number of 1 to 64 bits.
    pub const fn all(bits: u8) -> Self {
        Self {
            low: 0,
            high: u64::MAX >> (64 - bits),
        }
    }

    /// What the integers from `low` to `high` wrap to, in 1 to 64 bits.
    #[inline]
    pub fn wrapped(bits: u8, low: i128, high: i128) -> Self {
        let all = Self::all(bits);
        let modulus = 1i128 << bits;
        let Some(span) = high
            .checked_sub(low)
            .filter(|span| (0..modulus).contains(span))
        else {
            return all;
        };
        let mut low = low & (modulus - 1);
        if low + span >= modulus {
            low -= modulus;
            // Only signed numbers cross zero.
            if low < -modulus / 2 || low + span >= modulus / 2 {
                return all;
            }
        }
        Self {
            low: low as u64,
            high: (low + span) as u64,
        }
    }

    /// Its one number, if it has no others.
    pub fn single(self) -> Option<u64> {
        (self.low == self.high).then_some(self.low)
    }

    /// Whether it has both -1 and 0 as signed numbers.
    pub fn crosses_zero(self) -> bool {
        self.low > self.high
    }

    /// Whether none of its numbers is above `most`, as an unsigned number.
    pub fn is_at_most(self, most: u64) -> bool {
        !self.crosses_zero() && self.high <= most
    }

    /// An interval that has these numbers of `bits` bits, and does not cross zero.
    #[inline]
    pub fn unsigned(self, bits: u8) -> Self {
        if self.crosses_zero() {
            Self::all(bits)
        } else {
            self
        }
    }

    /// Its least and its greatest as signed numbers of `bits` bits, unless it runs from the greatest such to the least.
    #[inline]
    pub fn signed(self, bits: u8) -> Option<[i128; 2]> {
        let half = 1i128 << (bits - 1);
        let [low, high] = self.ends();
        let ends = match low >= half {
            true => [low - 2 * half, high - 2 * half],
            false => [low, high],
        };
        (-half <= ends[0] && ends[1] < half && high < 2 * half).then_some(ends)
    }

    /// The first and the last of a run of integers that wrap to it.
    #[inline]
    pub(super) fn ends(self) -> [i128; 2] {
        let lift = i128::from(self.crosses_zero()) << 64;
        [i128::from(self.low) - lift, self.high.into()]
    }

    /// One less than how many numbers it has.
    pub fn span(self) -> u64 {
        self.high.wrapping_sub(self.low)
    }
}
