//! Arithmetic on intervals.
//!
//! Bounds checks are dropped on its word, so every result must hold each value that the operation can
//! give. On single numbers it is exact.

use super::Interval;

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
    /// Either of them, or anything between, as unsigned numbers.
    Between,
    /// `a`, known to be below `b`.
    Below,
    /// `a`, known to be at most `b`.
    AtMost,
    /// `a`, known to be above `b`.
    Above,
    /// `a`, known to be at least `b`.
    AtLeast,
    /// `a`, known to be in `b` too.
    Within,
    /// `a`, known to differ from `b`.
    Unequal,
    /// Either of them.
    Either,
    /// `a / b` of signed numbers; anything if `b` can be below one.
    SignedDivide,
    /// `a % b` of signed numbers; anything if `b` can be below one.
    SignedRemainder,
}

impl Operation {
    /// The interval that holds every result, for a width of 1 to 64 bits.
    #[inline]
    pub fn apply(self, bits: u8, a: Interval, b: Interval) -> Interval {
        let [a_low, a_high] = a.ends();
        let [b_low, b_high] = b.ends();
        match self {
            Self::Add => Interval::wrapped(bits, a_low + b_low, a_high + b_high),
            Self::Subtract => Interval::wrapped(bits, a_low - b_high, a_high - b_low),
            Self::Multiply => product(bits, a, b),
            Self::ShiftLeft if b.is_at_most(u64::from(bits) - 1) => {
                product(bits, a, from(1 << b.low, 1 << b.high))
            }
            // The width is that of the result here, and the operands may have any.
            Self::Less | Self::Equal => self.compare(a.unsigned(64), b.unsigned(64)),
            Self::Below => at_most(bits, a, b.unsigned(64).high.saturating_sub(1)),
            Self::AtMost => at_most(bits, a, b.unsigned(64).high),
            Self::Above => at_least(bits, a, b.unsigned(64).low.saturating_add(1)),
            Self::AtLeast => at_least(bits, a, b.unsigned(64).low),
            Self::Within => within(bits, a, b),
            Self::Unequal => unequal(bits, a, b),
            Self::Either => either(bits, a, b),
            Self::SignedDivide | Self::SignedRemainder => self.divide_signed(bits, a, b),
            _ => self.apply_unsigned(bits, a.unsigned(bits), b.unsigned(bits)),
        }
    }

    fn compare(self, a: Interval, b: Interval) -> Interval {
        let (is_always, is_never) = match self {
            Self::Less => (a.high < b.low, a.low >= b.high),
            _ => (
                a.single().is_some() && a == b,
                a.high < b.low || b.high < a.low,
            ),
        };
        from(is_always.into(), (is_always || !is_never).into())
    }

    fn divide_signed(self, bits: u8, a: Interval, b: Interval) -> Interval {
        let Some([least, greatest]) = b.signed(bits).filter(|&[least, _]| least > 0) else {
            return Interval::all(bits);
        };
        let half = 1 << (bits - 1);
        let [low, high] = a.signed(bits).unwrap_or([-half, half - 1]);
        let (low, high) = match self {
            Self::SignedDivide => (
                (low / least).min(low / greatest),
                (high / least).max(high / greatest),
            ),
            _ if least == greatest && low / least == high / least => (low % least, high % least),
            _ => (low.clamp(1 - greatest, 0), high.clamp(0, greatest - 1)),
        };
        Interval::wrapped(bits, low, high)
    }

    /// Neither operand crosses zero.
    fn apply_unsigned(self, bits: u8, a: Interval, b: Interval) -> Interval {
        let all = Interval::all(bits);
        match self {
            Self::Divide if b.low != 0 => from(a.low / b.high, a.high / b.low),
            Self::Remainder if b.low != 0 => match b.single() {
                Some(b) if a.low / b == a.high / b => from(a.low % b, a.high % b),
                _ => from(0, a.high.min(b.high - 1)),
            },
            Self::ShiftRight if b.high < bits.into() => from(a.low >> b.high, a.high >> b.low),
            Self::And | Self::Or | Self::Xor => self.bitwise(all, a, b),
            Self::Min => from(a.low.min(b.low), a.high.min(b.high)),
            Self::Max => from(a.low.max(b.low), a.high.max(b.high)),
            Self::Between => from(a.low.min(b.low), a.high.max(b.high)),
            _ => all,
        }
    }

    fn bitwise(self, all: Interval, a: Interval, b: Interval) -> Interval {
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

fn from(low: u64, high: u64) -> Interval {
    Interval { low, high }
}

/// Numbers with their top bit set count as negative, since their multiples would wrap otherwise.
fn product(bits: u8, a: Interval, b: Interval) -> Interval {
    let [a, b] = [a, b].map(|each| each.signed(bits).unwrap_or(each.ends()));
    let mut low = i128::MAX;
    let mut high = i128::MIN;
    for (a, b) in a.into_iter().flat_map(|a| b.map(|b| (a, b))) {
        let Some(corner) = a.checked_mul(b) else {
            return Interval::all(bits);
        };
        low = low.min(corner);
        high = high.max(corner);
    }
    Interval::wrapped(bits, low, high)
}

// Where what is known leaves no value, the code is not reached, and any interval will do.

fn at_most(bits: u8, a: Interval, most: u64) -> Interval {
    match a.crosses_zero() {
        false => from(a.low.min(most), a.high.min(most)),
        true if most < a.low & Interval::all(bits).high => from(0, a.high.min(most)),
        true => narrower(a, from(0, most.min(Interval::all(bits).high))),
    }
}

fn at_least(bits: u8, a: Interval, least: u64) -> Interval {
    let ones = Interval::all(bits).high;
    let least = least.min(ones);
    match a.crosses_zero() {
        false => from(a.low.max(least), a.high.max(least)),
        true if least > a.high => from(least.max(a.low & ones), ones),
        true => narrower(a, from(least, ones)),
    }
}

fn within(bits: u8, a: Interval, b: Interval) -> Interval {
    if !a.crosses_zero() && !b.crosses_zero() {
        return from(a.low.max(b.low).min(b.high), a.high.max(b.low).min(b.high));
    }
    match a.signed(bits).zip(b.signed(bits)) {
        Some(([low, high], [least, most])) => {
            Interval::wrapped(bits, low.max(least).min(most), high.max(least).min(most))
        }
        None => narrower(a, b),
    }
}

fn unequal(bits: u8, a: Interval, b: Interval) -> Interval {
    let ones = Interval::all(bits).high;
    let [low, high] = a.ends();
    match b.single() {
        Some(number) if low < high && number == a.low & ones => {
            Interval::wrapped(bits, low + 1, high)
        }
        Some(number) if low < high && number == a.high => Interval::wrapped(bits, low, high - 1),
        _ => a,
    }
}

fn either(bits: u8, a: Interval, b: Interval) -> Interval {
    let unsigned = Operation::Between.apply(bits, a, b);
    match a.signed(bits).zip(b.signed(bits)) {
        Some((a, b)) => narrower(
            unsigned,
            Interval::wrapped(bits, a[0].min(b[0]), a[1].max(b[1])),
        ),
        None => unsigned,
    }
}

fn narrower(a: Interval, b: Interval) -> Interval {
    if b.span() < a.span() { b } else { a }
}
