//! Opcodes and predicates.
//!
//! LLVM gives these as numbers, and a new version adds some. So each is read as a number and looked up, never
//! taken for a Rust enum.

/// Defines an enum whose discriminants are LLVM's numbers, and `from_number`.
macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $number:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum $name {
            $($(#[$variant_doc])* $variant = $number,)*
        }

        impl $name {
            pub(super) fn from_number(number: u32) -> Option<Self> {
                match number {
                    $($number => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
pub(super) use numbered;

numbered! {
    /// What an instruction or a constant expression does.
    Opcode {
        /// One that Rust does not give a GPU, such as `invoke`.
        Other = 0,
        Ret = 1,
        /// A branch with or without a condition, as in LLVM 22. LLVM 23 has an opcode for each.
        Br = 2,
        Switch = 3,
        Unreachable = 7,
        Add = 8,
        FAdd = 9,
        Sub = 10,
        FSub = 11,
        Mul = 12,
        FMul = 13,
        UDiv = 14,
        SDiv = 15,
        FDiv = 16,
        URem = 17,
        SRem = 18,
        FRem = 19,
        Shl = 20,
        LShr = 21,
        AShr = 22,
        And = 23,
        Or = 24,
        Xor = 25,
        Alloca = 26,
        Load = 27,
        Store = 28,
        GetElementPtr = 29,
        Trunc = 30,
        ZExt = 31,
        SExt = 32,
        FPToUI = 33,
        FPToSI = 34,
        UIToFP = 35,
        SIToFP = 36,
        FPTrunc = 37,
        FPExt = 38,
        PtrToInt = 39,
        IntToPtr = 40,
        BitCast = 41,
        ICmp = 42,
        FCmp = 43,
        Phi = 44,
        Call = 45,
        Select = 46,
        VAArg = 49,
        ExtractElement = 50,
        InsertElement = 51,
        ShuffleVector = 52,
        ExtractValue = 53,
        InsertValue = 54,
        Fence = 55,
        AtomicCmpXchg = 56,
        AtomicRMW = 57,
        AddrSpaceCast = 60,
        FNeg = 66,
        Freeze = 68,
        PtrToAddr = 69,
    }
}

/// The two opcodes that LLVM 23 has in place of `Br`.
const UNCONDITIONAL_BRANCH: u32 = 70;
const CONDITIONAL_BRANCH: u32 = 71;

impl Opcode {
    pub(super) fn of(number: u32) -> Self {
        match (number, Self::from_number(number)) {
            (UNCONDITIONAL_BRANCH | CONDITIONAL_BRANCH, _) => Self::Br,
            (_, Some(opcode)) => opcode,
            (_, None) => Self::Other,
        }
    }

    /// Whether it computes a value from two of the same type.
    pub(crate) fn is_binary(self) -> bool {
        (Self::Add as u32..=Self::Xor as u32).contains(&(self as u32))
    }

    /// Whether it gives its one operand another type.
    pub(crate) fn is_cast(self) -> bool {
        (Self::Trunc as u32..=Self::BitCast as u32).contains(&(self as u32))
            || matches!(self, Self::AddrSpaceCast | Self::PtrToAddr)
    }
}

numbered! {
    /// How `icmp` compares.
    Predicate {
        Eq = 32,
        Ne = 33,
        Ugt = 34,
        Uge = 35,
        Ult = 36,
        Ule = 37,
        Sgt = 38,
        Sge = 39,
        Slt = 40,
        Sle = 41,
    }
}

numbered! {
    /// How `fcmp` compares. For a NaN, those that start with `O` are false and those with `U` are true.
    FloatPredicate {
        False = 0,
        Oeq = 1,
        Ogt = 2,
        Oge = 3,
        Olt = 4,
        Ole = 5,
        One = 6,
        Ord = 7,
        Uno = 8,
        Ueq = 9,
        Ugt = 10,
        Uge = 11,
        Ult = 12,
        Ule = 13,
        Une = 14,
        True = 15,
    }
}

impl Predicate {
    /// The one that gives the opposite answer.
    pub(crate) fn inverse(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Ugt => Self::Ule,
            Self::Uge => Self::Ult,
            Self::Ult => Self::Uge,
            Self::Ule => Self::Ugt,
            Self::Sgt => Self::Sle,
            Self::Sge => Self::Slt,
            Self::Slt => Self::Sge,
            Self::Sle => Self::Sgt,
        }
    }

    /// The one that compares the same way, but as unsigned numbers.
    pub(crate) fn unsigned(self) -> Self {
        match self {
            Self::Sgt => Self::Ugt,
            Self::Sge => Self::Uge,
            Self::Slt => Self::Ult,
            Self::Sle => Self::Ule,
            other => other,
        }
    }
}

impl FloatPredicate {
    /// The one that gives the opposite answer. Each of the four bits stands for one way in which floats can compare.
    pub(crate) fn inverse(self) -> Self {
        Self::from_number(self as u32 ^ Self::True as u32).expect("all sixteen are predicates")
    }
}
