//! Reads the operation and the type from the symbol of an atomic marker.

use rockernel_device::abi::symbols::ATOMIC_PREFIX;

/// What `__rockernel_atomic_OPERATION_TYPE` stands for.
#[derive(Clone, Copy)]
pub(super) struct Atomic {
    pub operation: Operation,
    pub number: Number,
}

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Load,
    Store,
    CompareExchange,
    Update(Update),
}

/// An operation that combines what a cell holds with one operand, and gives what it held.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Update {
    Swap,
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// The type that a cell holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Number {
    pub class: Class,
    /// 32 or 64.
    pub bits: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Signed,
    Unsigned,
    Float,
}

impl Atomic {
    /// A symbol with an unknown operation or type gets no body, so a kernel that uses it is refused.
    pub(super) fn named(symbol: &str) -> Option<Self> {
        let (operation, number) = symbol.strip_prefix(ATOMIC_PREFIX)?.split_once('_')?;
        Some(Self {
            operation: Operation::named(operation)?,
            number: Number::named(number)?,
        })
    }
}

impl Operation {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "load" => Self::Load,
            "store" => Self::Store,
            "cas" => Self::CompareExchange,
            "swap" => Self::Update(Update::Swap),
            "add" => Self::Update(Update::Add),
            "sub" => Self::Update(Update::Sub),
            "min" => Self::Update(Update::Min),
            "max" => Self::Update(Update::Max),
            "and" => Self::Update(Update::And),
            "or" => Self::Update(Update::Or),
            "xor" => Self::Update(Update::Xor),
            _ => return None,
        })
    }
}

impl Number {
    pub(super) const F32: Self = Self::new(Class::Float, 32);

    const fn new(class: Class, bits: u32) -> Self {
        Self { class, bits }
    }

    /// The type that Rust calls `name`.
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "i32" => Self::new(Class::Signed, 32),
            "i64" => Self::new(Class::Signed, 64),
            "u32" => Self::new(Class::Unsigned, 32),
            "u64" => Self::new(Class::Unsigned, 64),
            "f32" => Self::F32,
            "f64" => Self::new(Class::Float, 64),
            _ => return None,
        })
    }

    pub(super) fn ir_type(self) -> &'static str {
        match (self.class, self.bits) {
            (Class::Float, 32) => "float",
            (Class::Float, _) => "double",
            (_, 32) => "i32",
            _ => "i64",
        }
    }
}
