//! Reads the bytes into which rustc compiles a format string. `core::fmt::Arguments` documents them.
//!
//! The encoding is private to `core`, and [`core_layout`](rockernel_device::services::core_layout) checks that it holds.

use std::fmt::Alignment;

use rockernel_device::services::text::{Options, Style};

// The first byte of a piece. One below `LONG_TEXT` is the length of the text that follows.
const END: u8 = 0;
const LONG_TEXT: u8 = 0x80;
const FIRST_PLACEHOLDER: u8 = 0xc0;
/// In those above this one, the width or the precision is an argument.
const LAST_CONSTANT_PLACEHOLDER: u8 = 0xcf;

// The bits of a placeholder's first byte, which say what fields follow it.
const FLAGS_FOLLOW: u8 = 1 << 0;
const WIDTH_FOLLOWS: u8 = 1 << 1;
const PRECISION_FOLLOWS: u8 = 1 << 2;
const ARGUMENT_FOLLOWS: u8 = 1 << 3;

// The bits of a placeholder's flags.
const FILL: u32 = (1 << 21) - 1;
const PLUS: u32 = 1 << 21;
const ALTERNATE: u32 = 1 << 23;
const ZERO: u32 = 1 << 24;
const DEBUG_LOWER_HEX: u32 = 1 << 25;
const DEBUG_UPPER_HEX: u32 = 1 << 26;
const HAS_WIDTH: u32 = 1 << 27;
const HAS_PRECISION: u32 = 1 << 28;
const ALIGN_SHIFT: u32 = 29;
/// The flags of `{}`: spaces for filling, and no alignment.
const DEFAULT_FLAGS: u32 = b' ' as u32 | 3 << ALIGN_SHIFT;

#[derive(Debug, PartialEq)]
pub(crate) enum Piece<'a> {
    Text(&'a [u8]),
    Placeholder(Placeholder),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Placeholder {
    /// The index of its argument.
    pub argument: u64,
    pub options: Options,
    /// How `Debug` shows an integer: `{:x?}` asks for hexadecimal.
    pub integer_debug: Style,
}

/// The pieces of a template. `None` if a width or a precision is an argument, or if the bytes are not
/// exactly one template.
pub(crate) fn parse(mut bytes: &[u8]) -> Option<Vec<Piece<'_>>> {
    let mut pieces = Vec::new();
    let mut next_argument = 0;
    loop {
        let piece = match *bytes.split_off_first()? {
            END => return bytes.is_empty().then_some(pieces),
            len @ ..LONG_TEXT => Piece::Text(bytes.split_off(..usize::from(len))?),
            LONG_TEXT => {
                let len = take_u16(&mut bytes)?;
                Piece::Text(bytes.split_off(..usize::from(len))?)
            }
            first @ FIRST_PLACEHOLDER..=LAST_CONSTANT_PLACEHOLDER => {
                let placeholder = take_placeholder(&mut bytes, first, next_argument)?;
                next_argument = placeholder.argument + 1;
                Piece::Placeholder(placeholder)
            }
            _ => return None,
        };
        pieces.push(piece);
    }
}

/// Reads the fields that follow the `first` byte of a placeholder.
fn take_placeholder(bytes: &mut &[u8], first: u8, next_argument: u64) -> Option<Placeholder> {
    let flags = match first & FLAGS_FOLLOW {
        0 => DEFAULT_FLAGS,
        _ => u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?),
    };
    let width = match first & WIDTH_FOLLOWS {
        0 => 0,
        _ => take_u16(bytes)?,
    };
    let precision = match first & PRECISION_FOLLOWS {
        0 => 0,
        _ => take_u16(bytes)?,
    };
    let argument = match first & ARGUMENT_FOLLOWS {
        0 => next_argument,
        _ => take_u16(bytes)?.into(),
    };

    let options = Options {
        fill: char::from_u32(flags & FILL)?,
        align: match flags >> ALIGN_SHIFT & 3 {
            0 => Some(Alignment::Left),
            1 => Some(Alignment::Right),
            2 => Some(Alignment::Center),
            _ => None,
        },
        plus: flags & PLUS != 0,
        alternate: flags & ALTERNATE != 0,
        zero: flags & ZERO != 0,
        width: (flags & HAS_WIDTH != 0).then_some(width),
        precision: (flags & HAS_PRECISION != 0).then_some(precision),
    };
    let integer_debug = if flags & DEBUG_LOWER_HEX != 0 {
        Style::LowerHex
    } else if flags & DEBUG_UPPER_HEX != 0 {
        Style::UpperHex
    } else {
        Style::Display
    };
    Some(Placeholder {
        argument,
        options,
        integer_debug,
    })
}

fn take_u16(bytes: &mut &[u8]) -> Option<u16> {
    Some(u16::from_le_bytes(bytes.split_off(..2)?.try_into().ok()?))
}

#[cfg(test)]
mod tests {
    use rockernel_device::services::core_layout;

    use super::*;

    #[test]
    fn the_example_in_cores_documentation_parses() {
        let name = Placeholder {
            argument: 0,
            options: Options::NONE,
            integer_debug: Style::Display,
        };
        let pieces = vec![
            Piece::Text(b"hello "),
            Piece::Placeholder(name),
            Piece::Text(b"\n"),
        ];
        assert_eq!(parse(b"\x06hello \xC0\x01\n\x00"), Some(pieces));
    }

    #[test]
    fn anything_but_one_whole_template_is_refused() {
        let whole = b"\x02ab\xCF\x20\0\0\x78\x05\0\x02\0\x01\0\x80\x01\0c\0";
        assert_eq!(parse(whole).map(|pieces| pieces.len()), Some(3));
        assert!((0..whole.len()).all(|len| parse(&whole[..len]).is_none()));
        assert_eq!(parse(b"\x01a\0\0"), None);
    }

    #[test]
    fn this_rust_lays_messages_out_as_expected() {
        assert!(core_layout::is_as_expected());
    }

    #[test]
    fn the_sample_parses_to_what_its_format_string_says() {
        let padded = Options {
            fill: '*',
            align: Some(Alignment::Left),
            plus: true,
            width: Some(5),
            precision: Some(2),
            ..Options::NONE
        };
        let prefixed = Options {
            align: Some(Alignment::Right),
            alternate: true,
            zero: true,
            width: Some(9),
            ..Options::NONE
        };
        let centred = Options {
            align: Some(Alignment::Center),
            ..Options::NONE
        };
        let pieces = vec![
            Piece::Text(b"a"),
            placeholder(0, Options::NONE, Style::Display),
            placeholder(1, padded, Style::Display),
            placeholder(2, prefixed, Style::LowerHex),
            placeholder(3, centred, Style::UpperHex),
            placeholder(0, Options::NONE, Style::Display),
        ];
        assert_eq!(parse(core_layout::SAMPLE_TEMPLATE), Some(pieces));
    }

    fn placeholder(argument: u64, options: Options, integer_debug: Style) -> Piece<'static> {
        Piece::Placeholder(Placeholder {
            argument,
            options,
            integer_debug,
        })
    }
}
