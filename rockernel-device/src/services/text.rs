//! Text whose numbers the host has yet to format.
//!
//! It is UTF-8 with marks: [`NUMBER`], [`NUL`] and [`CUT`]. UTF-8 never has those bytes, so no string can
//! be taken for one.
//!
//! [`NUMBER`] starts a list of hexadecimal fields that commas separate and a semicolon ends. The first
//! two are a packed [`Spec`]. Two more are the low and the high half of the value; without them the list
//! is a hole, for the next of the values that came with the text.

use core::fmt::{self, Formatter};
use core::mem::MaybeUninit;

/// Starts the fields of a number.
pub const NUMBER: u8 = 0xff;

/// Stands for U+0000 in a panic's message, where a zero byte would be taken for the end.
pub const NUL: u8 = 0xfe;

/// Takes the place of the last byte of a panic's message, if the rest found no room.
pub const CUT: u8 = 0xfd;

/// A byte of a text, as a panic's message stores it.
#[inline(always)]
pub const fn without_zero(byte: u8) -> u8 {
    if byte == 0 { NUL } else { byte }
}

/// Defines an enum whose variants each have a name in Rust's source.
macro_rules! named {
    ($(#[$meta:meta])* $enum:ident { $($variant:ident = $name:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $enum {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl $enum {
            const ALL: &[Self] = &[$(Self::$variant),*];

            /// The variant that Rust's source spells like this.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

named! {
    /// A type that the host can format from its bits.
    Scalar {
        U8 = "u8", U16 = "u16", U32 = "u32", U64 = "u64", U128 = "u128", Usize = "usize",
        I8 = "i8", I16 = "i16", I32 = "i32", I64 = "i64", I128 = "i128", Isize = "isize",
        F32 = "f32", F64 = "f64", Bool = "bool", Char = "char",
    }
}

named! {
    /// A trait of `core::fmt`.
    Style {
        Display = "Display", Debug = "Debug", LowerHex = "LowerHex", UpperHex = "UpperHex",
        Octal = "Octal", Binary = "Binary", LowerExp = "LowerExp", UpperExp = "UpperExp",
    }
}

impl Scalar {
    /// The size of a value on a GPU.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::U8 | Self::I8 | Self::Bool => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 | Self::Char => 4,
            Self::U64 | Self::I64 | Self::Usize | Self::Isize | Self::F64 => 8,
            Self::U128 | Self::I128 => 16,
        }
    }

    /// Whether it is an integer.
    pub const fn is_integer(self) -> bool {
        !matches!(self, Self::F32 | Self::F64 | Self::Bool | Self::Char)
    }

    /// The bits of a packed [`Spec`] that name this type and a style.
    pub const fn with(self, style: Style) -> u32 {
        self as u32 | (style as u32) << 4
    }
}

/// What stands after the colon of a placeholder, but for the trait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// What pads to the width.
    pub fill: char,
    /// `<`, `>` or `^`.
    pub align: Option<core::fmt::Alignment>,
    /// `+`
    pub plus: bool,
    /// `#`
    pub alternate: bool,
    /// `0`
    pub zero: bool,
    /// The least number of characters.
    pub width: Option<u16>,
    /// The digits after the point.
    pub precision: Option<u16>,
}

impl Options {
    /// Those of `{}`.
    pub const NONE: Self = Self {
        fill: ' ',
        align: None,
        plus: false,
        alternate: false,
        zero: false,
        width: None,
        precision: None,
    };

    /// Those of the placeholder that is being formatted.
    #[inline(always)]
    pub fn of(f: &Formatter<'_>) -> Self {
        Self {
            fill: f.fill(),
            align: f.align(),
            plus: f.sign_plus(),
            alternate: f.alternate(),
            zero: f.sign_aware_zero_pad(),
            width: f.width().map(|width| width as u16),
            precision: f.precision().map(|precision| precision as u16),
        }
    }

    /// A packed [`Spec`] with these options, and the type and style that [`Scalar::with`] gave.
    #[inline(always)]
    pub fn pack(self, kind: u32) -> [u64; 2] {
        use core::fmt::Alignment::{Center, Left, Right};
        let align = match self.align {
            None => 0,
            Some(Left) => 1,
            Some(Right) => 2,
            Some(Center) => 3,
        };
        let count = |count: Option<u16>| count.map_or(0, |count| u64::from(count) + 1);
        let flags =
            u64::from(self.plus) | u64::from(self.alternate) << 1 | u64::from(self.zero) << 2;
        let counts = count(self.width) | count(self.precision) << 17;
        [
            u64::from(kind) | align << 7 | flags << 9 | counts << 12,
            self.fill.into(),
        ]
    }
}

/// How to format one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spec {
    /// The value's type.
    pub scalar: Scalar,
    /// The trait that formats it.
    pub style: Style,
    /// The placeholder's options.
    pub options: Options,
}

impl Spec {
    /// Undoes [`Options::pack`]. `None` if the fields are not a spec.
    pub fn unpack([bits, fill]: [u64; 2]) -> Option<Self> {
        use core::fmt::Alignment::{Center, Left, Right};
        let field = |shift: u32, width: u32| (bits >> shift) as usize & ((1 << width) - 1);
        let count = |shift| field(shift, 17).checked_sub(1).map(|count| count as u16);
        Some(Self {
            scalar: Scalar::ALL[field(0, 4)],
            style: Style::ALL[field(4, 3)],
            options: Options {
                fill: char::from_u32(fill.try_into().ok()?)?,
                align: [None, Some(Left), Some(Right), Some(Center)][field(7, 2)],
                plus: field(9, 1) != 0,
                alternate: field(10, 1) != 0,
                zero: field(11, 1) != 0,
                width: count(12),
                precision: count(29),
            },
        })
    }
}

/// Gives the bytes of a number, one by one: its mark, and then its fields.
#[inline(always)]
pub fn encode(fields: &[u64], mut put: impl FnMut(u8)) {
    put(NUMBER);
    encode_fields(fields, put);
}

#[inline(always)]
fn encode_fields(fields: &[u64], mut put: impl FnMut(u8)) {
    for (i, &field) in fields.iter().enumerate() {
        for place in (0..=(field | 1).ilog2() / 4).rev() {
            let digit = (field >> (4 * place)) as u8 & 15;
            put(digit + if digit < 10 { b'0' } else { b'a' - 10 });
        }
        put(if i + 1 < fields.len() { b',' } else { b';' });
    }
}

/// A `Formatter` takes only strings, and none can hold [`NUMBER`]. So the string that is this static's
/// first byte stands for that mark, and [`bytes_of`] knows it by its address. The other bytes keep the
/// compiler from giving a program's constant the same address.
static STAND_IN: [u8; 8] = [b'#', NUMBER, NUL, CUT, b'm', b'a', b'r', b'k'];

#[inline(always)]
fn stand_in() -> &'static str {
    // SAFETY: the first byte is ASCII.
    unsafe { str::from_utf8_unchecked(&STAND_IN[..1]) }
}

/// Writes a number for the host to format. The writer behind `f` must use [`bytes_of`].
///
/// # Errors
///
/// If that writer fails.
#[inline(always)]
pub fn write_number(f: &mut Formatter<'_>, kind: u32, [low, high]: [u64; 2]) -> fmt::Result {
    let [spec, fill] = Options::of(f).pack(kind);
    let mut buffer = MaybeUninit::<[u8; 4 * 17]>::uninit();
    let start = buffer.as_mut_ptr().cast::<u8>();
    let mut len = 0;
    encode_fields(&[spec, fill, low, high], |byte| {
        // SAFETY: the buffer has room for four fields of 16 digits, each with the sign that ends it.
        unsafe { start.add(len).write(byte) };
        len += 1;
    });
    // SAFETY: `len` bytes are written, and they are ASCII.
    let fields = unsafe { str::from_utf8_unchecked(core::slice::from_raw_parts(start, len)) };
    f.write_str(stand_in())?;
    f.write_str(fields)
}

/// What a writer sends to the host for a string that it is given.
#[inline(always)]
pub fn bytes_of(string: &str) -> &[u8] {
    if core::ptr::eq(string, stand_in()) {
        &[NUMBER]
    } else {
        string.as_bytes()
    }
}
