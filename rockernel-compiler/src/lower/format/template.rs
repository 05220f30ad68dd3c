//! Reads the bytes into which rustc compiles a format string. `core::fmt::Arguments` documents them.

use std::fmt::Alignment;

use rockernel_device::talk::text::{Options, Style};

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
    let (mut pieces, mut argument) = (Vec::new(), 0);
    loop {
        let first = *bytes.split_off_first()?;
        let mut field = |present: bool, len: usize| match present {
            true => bytes
                .split_off(..len)
                .map(|field| {
                    field
                        .iter()
                        .rfold(0, |all, &byte| all << 8 | u32::from(byte))
                })
                .map(Some),
            false => Some(None),
        };
        match first {
            0 => return bytes.is_empty().then_some(pieces),
            1..=0x80 => {
                let len = field(first == 0x80, 2)?.unwrap_or(first.into());
                pieces.push(Piece::Text(bytes.split_off(..len as usize)?));
            }
            0xc0..=0xcf => {
                let flags = field(first & 1 != 0, 4)?.unwrap_or(u32::from(b' ') | 3 << 29);
                let (width, precision) = (field(first & 2 != 0, 2)?, field(first & 4 != 0, 2)?);
                argument = field(first & 8 != 0, 2)?.map_or(argument, u64::from);
                let flag = |bit: u32| flags >> bit & 1 != 0;
                let options = Options {
                    fill: char::from_u32(flags & 0x1f_ffff)?,
                    align: [Alignment::Left, Alignment::Right, Alignment::Center]
                        .get(flags as usize >> 29 & 3)
                        .copied(),
                    plus: flag(21),
                    alternate: flag(23),
                    zero: flag(24),
                    width: flag(27).then_some(width.unwrap_or(0) as u16),
                    precision: flag(28).then_some(precision.unwrap_or(0) as u16),
                };
                let integer_debug = match (flag(25), flag(26)) {
                    (true, _) => Style::LowerHex,
                    (_, true) => Style::UpperHex,
                    _ => Style::Display,
                };
                pieces.push(Piece::Placeholder(Placeholder {
                    argument,
                    options,
                    integer_debug,
                }));
                argument += 1;
            }
            _ => return None,
        }
    }
}

#[cfg(test)]
mod tests {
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
}
