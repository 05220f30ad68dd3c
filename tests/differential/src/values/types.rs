//! The types that random kernels compute with: their casts and their constants.

use std::fmt;

use fastrand::Rng;

/// A type, by its name in Rust.
#[derive(Clone, Copy, Eq, PartialEq)]
pub struct Type(&'static str);

/// Those that cost much code come up less often.
#[rustfmt::skip]
const INTEGERS: &[&str] = &[
    "u8", "u8", "u8", "i8", "i8", "i8", "u16", "u16", "u16", "u16", "i16", "i16", "i16", "i16", "i16",
    "u32", "u32", "u32", "u32", "u32", "u32", "u32", "i32", "i32", "i32", "i32", "i32", "i32",
    "u64", "u64", "u64", "i64", "i64", "i64", "usize", "u128", "i128",
];
const FLOATS: &[&str] = &[
    "f16", "f16", "f16", "bf16", "f32", "f32", "f32", "f32", "f64", "f64",
];

#[rustfmt::skip]
const FLOAT_CONSTANTS: &[&str] = &[
    "0.0", "0.0", "0.0", "-0.0", "-0.0", "1.0", "1.0", "-1.0", "0.5", "-0.5", "2.0", "-2.0", "4.0", "-4.0",
    "0.1", "3.25", "0.15915494", "255.0", "65504.0", "16777216.0", "2147483648.0", "6e-8", "1e-40", "-3e38",
];

impl Type {
    pub const BOOL: Self = Self("bool");
    pub const U8: Self = Self("u8");
    pub const U32: Self = Self("u32");
    pub const U64: Self = Self("u64");
    pub const USIZE: Self = Self("usize");
    pub const F32: Self = Self("f32");
    pub const F64: Self = Self("f64");

    pub fn any_integer(random: &mut Rng) -> Self {
        Self(INTEGERS[random.usize(..INTEGERS.len())])
    }

    pub fn any_float(random: &mut Rng) -> Self {
        Self(FLOATS[random.usize(..FLOATS.len())])
    }

    pub fn any_number(random: &mut Rng) -> Self {
        match random.u32(..3) {
            0 => Self::any_float(random),
            _ => Self::any_integer(random),
        }
    }

    pub fn integer(bits: u32, signed: bool) -> Self {
        let mut all = INTEGERS.iter().map(|name| Self(name));
        all.find(|ty| ty.bits() == bits && ty.is_signed() == signed)
            .expect("every width has both signs")
    }

    pub fn is_float(self) -> bool {
        self.0.contains('f')
    }

    pub fn is_integer(self) -> bool {
        self.0.starts_with(['i', 'u'])
    }

    pub fn is_signed(self) -> bool {
        self.0.starts_with('i')
    }

    /// Whether it is one of rockernel's 16-bit floats, which `as` does not convert.
    pub fn is_half(self) -> bool {
        self.0.ends_with("f16")
    }

    /// Whether it can be in a buffer, in LDS or in a wave operation.
    pub fn is_plain_bits(self) -> bool {
        self.bits() < 128 && self != Self::USIZE && self != Self::BOOL
    }

    pub fn bits(self) -> u32 {
        let digits = self.0.trim_start_matches(char::is_alphabetic);
        digits.parse().unwrap_or(64)
    }

    /// The type of the field of `Input` and `Output` that holds its values.
    pub fn stored(self) -> Self {
        match self {
            Self::BOOL => Self::U8,
            _ if self.is_float() => self,
            _ => Self::integer(self.bits().min(64), false),
        }
    }

    /// The template that converts a value of type `from` to this type.
    pub fn cast(self, from: Self) -> String {
        let value = match from {
            _ if from == self => return "$".into(),
            _ if from.is_half() => "$.to_f32()",
            Self::BOOL => "u8::from($)",
            _ => "$",
        };
        match (self, from) {
            (Self::BOOL, _) => format!("({value} as u8 & 1 == 1)"),
            (Self::F32, _) if from.is_half() => value.into(),
            (_, Self::F64) if self.is_half() => format!("{self}::from_f64($)"),
            (_, Self::F32) if self.is_half() => format!("{self}::from_f32($)"),
            _ if self.is_half() => format!("{self}::from_f32({value} as f32)"),
            _ => format!("({value} as {self})"),
        }
    }

    /// A constant: some that instructions can hold inline, some at the edge of a field, and some noise.
    pub fn constant(self, random: &mut Rng) -> String {
        if self == Self::BOOL {
            return random.bool().to_string();
        }
        if self.is_float() {
            return self.float(FLOAT_CONSTANTS[random.usize(..FLOAT_CONSTANTS.len())]);
        }
        let power = 1i128 << self.shift(random);
        let value = match random.u32(..10) {
            0..3 => [0, 1, 1, 2, 3, 7, 64, 65, -1, -1, -16, -17][random.usize(..12)],
            3 => power,
            4 | 5 => power.wrapping_sub(1),
            6 => power.wrapping_neg(),
            7 => byte_mask(random),
            _ => random.i128(..) >> self.shift(random) >> (128 - self.bits()),
        };
        self.literal(value)
    }

    pub fn zero(self) -> String {
        match self {
            Self::BOOL => "false".into(),
            _ if self.is_float() => self.float("0.0"),
            _ => self.literal(0),
        }
    }

    fn float(self, digits: &str) -> String {
        match self.is_half() {
            true => format!("{self}::from_f32({digits})"),
            false => format!("({digits}{self})"),
        }
    }

    /// The integer of this type that has the low bits of `value`.
    pub fn literal(self, value: i128) -> String {
        let unused = 128 - self.bits();
        let unsigned = (value << unused) as u128 >> unused;
        match value << unused >> unused {
            signed @ ..0 if self.is_signed() => format!("({signed}{self})"),
            _ if unsigned < 256 => format!("{unsigned}{self}"),
            _ => format!("{unsigned:#x}_{self}"),
        }
    }

    /// A distance from 1 to below the width. Instructions have special forms for whole bytes and for the sign.
    pub fn shift(self, random: &mut Rng) -> u32 {
        let bits = self.bits();
        match random.u32(..8) {
            0..4 if bits > 8 => 8 * random.u32(1..bits / 8),
            4 => bits - 1,
            _ => random.u32(1..bits),
        }
    }
}

/// Each byte has all of its bits or none.
pub fn byte_mask(random: &mut Rng) -> i128 {
    i128::from_le_bytes([(); 16].map(|()| if random.bool() { 0xff } else { 0 }))
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}
