//! Interval arithmetic on unsigned integers that wrap.
//!
//! Bounds checks are dropped on its word, so every result must hold each value that the operation can
//! give. On single numbers it is exact.

/// The numbers from `low` to `high`, both included. It is never empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    /// The least.
    pub low: u64,
    /// The greatest.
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

    /// Its one number, if it has no others.
    pub fn single(self) -> Option<u64> {
        (self.low == self.high).then_some(self.low)
    }

    /// What the numbers from `low` to `high` wrap to: everything, unless they all wrap equally often.
    #[inline]
    fn wrapped(bits: u8, low: u128, high: u128) -> Self {
        let all = Self::all(bits);
        if (low ^ high) > u128::from(all.high) {
            return all;
        }
        Self {
            low: low as u64 & all.high,
            high: high as u64 & all.high,
        }
    }
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// An operation on two intervals, `a` and `b`. The bundle stores its place in this list.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize, serde::Serialize)]
        pub enum Operation {
            $($(#[$doc])* $name,)*
        }

        impl Operation {
            /// Each of them, in order.
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

operations! {
    /// `a + b`. With a narrower width than `a`'s it also truncates.
    Add,
    /// `a - b`.
    Subtract,
    /// `a * b`.
    Multiply,
    /// `a / b`; anything if `b` can be zero.
    Divide,
    /// `a % b`; anything if `b` can be zero.
    Remainder,
    /// `a << b`; anything if `b` can reach the width.
    ShiftLeft,
    /// `a >> b`; anything if `b` can reach the width.
    ShiftRight,
    /// `a & b`.
    And,
    /// `a | b`.
    Or,
    /// `a ^ b`.
    Xor,
    /// The lesser.
    Min,
    /// The greater.
    Max,
    /// 1 where `a < b`, else 0.
    Less,
    /// 1 where `a == b`, else 0.
    Equal,
    /// Either of them, or anything between.
    Between,
    /// `a`, known to be below `b`.
    Below,
    /// `a`, known to be at most `b`.
    AtMost,
    /// `a`, known to be above `b`.
    Above,
    /// `a`, known to be at least `b`.
    AtLeast,
}

impl Operation {
    /// The interval that holds every result, for a width of 1 to 64 bits.
    #[inline]
    pub fn apply(self, bits: u8, a: Interval, b: Interval) -> Interval {
        let (all, wide) = (Interval::all(bits), u128::from);
        let from = |low, high| Interval { low, high };
        let wrapped = |low, high| Interval::wrapped(bits, low, high);
        let truth = |always: bool, never: bool| from(always.into(), (always || !never).into());
        // Where what is known leaves no value, the code is not reached, and any interval will do.
        let at_most = |high: u64| from(a.low.min(high), a.high.min(high));
        let at_least = |low: u64| from(a.low.max(low), a.high.max(low));
        match self {
            Self::Add => wrapped(wide(a.low) + wide(b.low), wide(a.high) + wide(b.high)),
            Self::Subtract => {
                let lifted = |a, b| (1 << 64) + wide(a) - wide(b);
                wrapped(lifted(a.low, b.high), lifted(a.high, b.low))
            }
            Self::Multiply => wrapped(wide(a.low) * wide(b.low), wide(a.high) * wide(b.high)),
            Self::Divide | Self::Remainder if b.low == 0 => all,
            Self::Divide => from(a.low / b.high, a.high / b.low),
            Self::Remainder => match b.single() {
                Some(b) if a.low / b == a.high / b => from(a.low % b, a.high % b),
                _ => from(0, a.high.min(b.high - 1)),
            },
            Self::ShiftLeft | Self::ShiftRight if b.high >= bits.into() => all,
            Self::ShiftLeft => wrapped(wide(a.low) << b.low, wide(a.high) << b.high),
            Self::ShiftRight => from(a.low >> b.high, a.high >> b.low),
            Self::And | Self::Or | Self::Xor => self.bitwise(all, a, b),
            Self::Min => from(a.low.min(b.low), a.high.min(b.high)),
            Self::Max => from(a.low.max(b.low), a.high.max(b.high)),
            Self::Less => truth(a.high < b.low, a.low >= b.high),
            Self::Equal => truth(
                a.single().is_some() && a == b,
                a.high < b.low || b.high < a.low,
            ),
            Self::Between => from(a.low.min(b.low), a.high.max(b.high)),
            Self::Below => at_most(b.high.saturating_sub(1)),
            Self::AtMost => at_most(b.high),
            Self::Above => at_least(b.low.saturating_add(1).min(all.high)),
            Self::AtLeast => at_least(b.low),
        }
    }

    fn bitwise(self, all: Interval, a: Interval, b: Interval) -> Interval {
        let from = |low, high| Interval { low, high };
        // Every bit up to the highest one of a number.
        let smear = |value: u64| u64::MAX.checked_shr(value.leading_zeros()).unwrap_or(0);
        let (a, b) = if a.single().is_some() { (b, a) } else { (a, b) };
        let either = smear(a.high | b.high).min(a.high.saturating_add(b.high));
        match (self, a.single(), b.single()) {
            (Self::And, Some(a), Some(b)) => Interval::point(a & b),
            (Self::Or, Some(a), Some(b)) => Interval::point(a | b),
            (_, Some(a), Some(b)) => Interval::point(a ^ b),
            // Within `a`'s bits the mask only rounds down, which keeps the order.
            (Self::And, _, Some(mask))
                if {
                    let cleared = smear(a.high) & !mask;
                    cleared == smear(cleared)
                } =>
            {
                from(a.low & mask, a.high & mask)
            }
            (Self::And, ..) => from(0, a.high.min(b.high)),
            (Self::Or, ..) => from(a.low.max(b.low), either),
            (_, _, Some(ones)) if ones == all.high && a.high <= ones => {
                from(ones - a.high, ones - a.low)
            }
            _ => from(0, either),
        }
    }
}
