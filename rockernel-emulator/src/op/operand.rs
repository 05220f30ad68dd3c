//! Where a vector instruction finds its operands, and puts its result.

use super::Scalar;
use crate::alu::Type;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Place {
    Vector(u16),
    Scalar(Scalar),
}

/// Some bits of a register.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) struct Field {
    pub shift: u8,
    pub bits: u8,
}

impl Field {
    pub const WHOLE: Self = Self { shift: 0, bits: 32 };

    pub fn half(high: bool) -> Self {
        Self {
            shift: if high { 16 } else { 0 },
            bits: 16,
        }
    }

    /// Ones where the field is.
    #[inline(always)]
    pub fn mask(self) -> u32 {
        u32::MAX >> (32 - self.bits) << self.shift
    }

    #[inline(always)]
    pub fn extract(self, word: u32) -> u32 {
        (word & self.mask()) >> self.shift
    }

    #[inline(always)]
    pub fn extract_signed(self, word: u32) -> u32 {
        ((word << (32 - self.bits - self.shift)).cast_signed() >> (32 - self.bits)).cast_unsigned()
    }

    #[inline(always)]
    pub fn insert(self, word: u32, value: u32) -> u32 {
        word & !self.mask() | value << self.shift & self.mask()
    }
}

/// How an operand is made from its register.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Select {
    Whole,
    Unsigned(Field),
    Signed(Field),
    /// An f16, converted to f32.
    Widened(Field),
    /// Two halves, low then high.
    Halves([Field; 2]),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Source {
    pub place: Place,
    pub ty: Type,
    pub select: Select,
    /// The `abs` and `neg` modifiers, as bits to clear and then flip in the operand's top word.
    pub clear: u32,
    pub flip: u32,
}

impl Source {
    pub fn plain(place: Place, ty: Type) -> Self {
        Self {
            place,
            ty,
            select: Select::Whole,
            clear: 0,
            flip: 0,
        }
    }

    pub fn is_plain(&self) -> bool {
        self.select == Select::Whole && self.clear | self.flip == 0
    }
}

/// What happens to the bits of a register that are outside the field written.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Rest {
    Zero,
    SignExtend,
    Keep,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Dest {
    pub register: u16,
    pub field: Field,
    pub rest: Rest,
}

impl Dest {
    pub fn whole(register: u16) -> Self {
        Self {
            register,
            field: Field::WHOLE,
            rest: Rest::Zero,
        }
    }

    /// The register's new value.
    #[inline(always)]
    pub fn merge(self, old: u32, value: u32) -> u32 {
        let Field { shift, bits } = self.field;
        match self.rest {
            Rest::Zero => self.field.insert(0, value),
            Rest::SignExtend => Field { shift: 0, bits }.extract_signed(value) << shift,
            Rest::Keep => self.field.insert(old, value),
        }
    }
}
