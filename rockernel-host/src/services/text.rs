//! Formats the numbers that a kernel left in its text, exactly as `core::fmt` would have.

use std::fmt::{self, Alignment, Formatter};

use rockernel_device::services::text::{CUT, NUL, NUMBER, Options, Scalar, Spec, Style};

/// The finished text. `values` fill its holes in turn. If it was cut, it ends in `…`.
///
/// Only unsafe code can make a malformed text, and U+FFFD then shows where.
pub(super) fn render(text: &[u8], values: &[u64]) -> String {
    if let Some(kept) = text.strip_suffix(&[CUT]) {
        return render_whole(without_unfinished_end(kept), values) + "…";
    }
    render_whole(text, values)
}

fn render_whole(text: &[u8], values: &[u64]) -> String {
    let mut values = values.iter().copied();
    let mut pieces = text.split(|&byte| byte == NUMBER);
    let mut rendered = plain(pieces.next().unwrap_or_default());
    for piece in pieces {
        let piece = plain(piece);
        let number = piece
            .split_once(';')
            .and_then(|(fields, rest)| Some((number(fields, &mut values)?, rest)));
        let (head, rest) = number.unwrap_or_else(|| (char::REPLACEMENT_CHARACTER.into(), &piece));
        rendered.extend([head.as_str(), rest]);
    }
    rendered
}

/// A part of a text that has no mark of a number.
fn plain(text: &[u8]) -> String {
    let bytes = text.iter().map(|&byte| if byte == NUL { 0 } else { byte });
    String::from_utf8_lossy(&Vec::from_iter(bytes)).into_owned()
}

/// A cut may leave the start of a number or of a character.
fn without_unfinished_end(text: &[u8]) -> &[u8] {
    if let Some(mark) = text.iter().rposition(|&byte| byte == NUMBER)
        && !text[mark..].contains(&b';')
    {
        return &text[..mark];
    }
    match text.utf8_chunks().last() {
        Some(chunk) if chunk.invalid() != [NUL] => &text[..text.len() - chunk.invalid().len()],
        _ => text,
    }
}

/// The file's name and the finished message, from the text of a panic's site.
pub(super) fn render_site(text: &[u8], values: &[u64]) -> (String, String) {
    let mut parts = text.split(|&byte| byte == 0);
    let file = render(parts.next().unwrap_or_default(), &[]);
    (file, render(parts.next().unwrap_or_default(), values))
}

/// The finished text of a printed message: a count, as many values, and the text.
pub(super) fn render_line(message: &[u8]) -> String {
    let mut words = message
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u64::from_le_bytes);
    let count = words.next().unwrap_or(0);
    let values = Vec::from_iter(words.take(count as usize));
    render(
        message.get(8 * (1 + values.len())..).unwrap_or_default(),
        &values,
    )
}

fn number(fields: &str, values: &mut impl Iterator<Item = u64>) -> Option<String> {
    let mut fields = fields
        .split(',')
        .map(|field| u64::from_str_radix(field, 16).ok());
    let spec = Spec::unpack([fields.next()??, fields.next()??])?;
    let bits = match fields.next() {
        Some(low) => u128::from(low?) | u128::from(fields.next()??) << 64,
        None => values.next()?.into(),
    };

    /// Formats a value with the first of these traits that the spec names.
    macro_rules! styled {
        ($value:expr; $($style:ident)*) => {{
            let value = $value;
            match spec.style {
                $(Style::$style => Some(apply(spec, &|f| fmt::$style::fmt(&value, f))),)*
                #[allow(unreachable_patterns, reason = "integers have every style")]
                _ => None,
            }
        }};
    }
    macro_rules! integer {
        ($type:ty) => {
            styled!(bits as $type; Display Debug LowerHex UpperHex Octal Binary LowerExp UpperExp)
        };
    }
    match spec.scalar {
        Scalar::U8 => integer!(u8),
        Scalar::U16 => integer!(u16),
        Scalar::U32 => integer!(u32),
        Scalar::U64 | Scalar::Usize => integer!(u64),
        Scalar::U128 => integer!(u128),
        Scalar::I8 => integer!(i8),
        Scalar::I16 => integer!(i16),
        Scalar::I32 => integer!(i32),
        Scalar::I64 | Scalar::Isize => integer!(i64),
        Scalar::I128 => integer!(i128),
        Scalar::F32 => styled!(f32::from_bits(bits as u32); Display Debug LowerExp UpperExp),
        Scalar::F64 => styled!(f64::from_bits(bits as u64); Display Debug LowerExp UpperExp),
        Scalar::Bool => styled!(bits != 0; Display Debug),
        Scalar::Char => styled!(char::from_u32(bits as u32)?; Display Debug),
    }
}

/// Runs `write` under the spec's options. Stable Rust takes only the width and the precision at run
/// time, so there is a format string for each set of flags, and filling is done here.
fn apply(spec: Spec, write: &dyn Fn(&mut Formatter<'_>) -> fmt::Result) -> String {
    let Options {
        fill,
        align,
        plus,
        alternate,
        zero,
        width,
        precision,
    } = spec.options;
    let is_number = !matches!(spec.scalar, Scalar::Bool | Scalar::Char);
    let pads = (spec.scalar, spec.style) != (Scalar::Char, Style::Debug);
    let width = usize::from(width.filter(|_| pads).unwrap_or(0));
    let zeros = if zero && is_number { width } else { 0 };
    let value = fmt::from_fn(write);
    macro_rules! with_flags {
        ($flags:literal) => {
            match precision.map(usize::from) {
                Some(digits) => format!(concat!("{0:", $flags, "01$.2$}"), value, zeros, digits),
                None => format!(concat!("{0:", $flags, "01$}"), value, zeros),
            }
        };
    }
    let text = match (plus, alternate) {
        (false, false) => with_flags!(""),
        (false, true) => with_flags!("#"),
        (true, false) => with_flags!("+"),
        (true, true) => with_flags!("+#"),
    };

    let missing = width.saturating_sub(text.chars().count());
    if missing == 0 {
        return text;
    }
    let before = match align {
        Some(Alignment::Center) => missing / 2,
        Some(Alignment::Right) => missing,
        None if is_number => missing,
        Some(Alignment::Left) | None => 0,
    };
    let fill = |count| std::iter::repeat_n(fill, count);
    fill(before)
        .chain(text.chars())
        .chain(fill(missing - before))
        .collect()
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use proptest::prelude::*;
    use rockernel_device::services::text::{bytes_of, without_zero, write_number};

    use super::*;

    /// Formats as a kernel does: it leaves the number and the placeholder's options to the host.
    fn deferred(scalar: Scalar, style: Style, bits: u64) -> impl fmt::Display {
        fmt::from_fn(move |f| write_number(f, scalar.with(style), [bits, 0]))
    }

    struct Sent(Vec<u8>);

    impl Write for Sent {
        fn write_str(&mut self, string: &str) -> fmt::Result {
            self.0.extend(bytes_of(string));
            Ok(())
        }
    }

    /// The bytes that a kernel sends for a message.
    fn sent(message: fmt::Arguments<'_>) -> Vec<u8> {
        let mut sent = Sent(Vec::new());
        sent.write_fmt(message).unwrap();
        sent.0
    }

    macro_rules! compare {
        ($value:expr, $bits:expr, $scalar:ident, $style:ident, $suffix:literal) => {
            compare!($value, $bits, $scalar, $style, $suffix: "" "9" "<9" "é^12.3" "+" "#" "+#012" ">08.1" ".0")
        };
        ($value:expr, $bits:expr, $scalar:ident, $style:ident, $suffix:literal: $($options:literal)*) => {$(
            let value = deferred(Scalar::$scalar, Style::$style, $bits as u64);
            let bytes = sent(format_args!(concat!("[{:", $options, "}]"), value));
            let direct = format!(concat!("[{:", $options, $suffix, "}]"), $value);
            assert_eq!(render(&bytes, &[]), direct);
        )*};
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(4),
            ..ProptestConfig::default()
        })]

        #[test]
        fn deferred_values_read_as_std_formats_them(
            int: i16, bits: u32, wide in proptest::num::f64::ANY, flag: bool, letter: char,
        ) {
            compare!(int, int as u16, I16, Display, "");
            compare!(int, int as u16, I16, LowerHex, "x");
            compare!(bits, bits, U32, Binary, "b");
            compare!(bits, bits, U32, UpperExp, "E");
            compare!(f32::from_bits(bits), bits, F32, Display, "");
            compare!(wide, wide.to_bits(), F64, Debug, "?");
            compare!(wide, wide.to_bits(), F64, LowerExp, "e");
            compare!(flag, flag, Bool, Display, "");
            compare!(letter, letter, Char, Display, "");
            compare!(letter, letter, Char, Debug, "?");
        }

        #[test]
        fn any_fields_render_without_a_panic(fields in "(#[0-9a-f]{1,12}(,[0-9a-f]{0,5}){0,4};?x?){0,3}") {
            let fields = fields.bytes().map(|byte| if byte == b'#' { NUMBER } else { byte });
            let rendered = render(&Vec::from_iter(b"kept".iter().copied().chain(fields)), &[7]);
            prop_assert!(rendered.starts_with("kept"));
        }

        #[test]
        fn any_strings_around_a_number_stay_as_they_are(before in "(?s).*", after in "(?s).*") {
            let number = deferred(Scalar::U32, Style::Display, 42);
            let sent = sent(format_args!("{before}{number}{after}"));
            prop_assert_eq!(render(&sent, &[]), format!("{before}42{after}"));
        }
    }

    #[test]
    fn a_cut_at_any_byte_keeps_all_that_is_whole() {
        let number = deferred(Scalar::U32, Style::Display, 7);
        let message = sent(format_args!(
            "\u{fffd};\0{number}\u{fdd0}\0é{number}\u{1f980}"
        ));
        let whole = "\u{fffd};\x007\u{fdd0}\0é7\u{1f980}";
        let mut seen = Vec::new();
        for len in 0..=message.len() {
            let mut site = b"file.rs\0".to_vec();
            site.extend(message[..len].iter().copied().map(without_zero));
            site.push(CUT);
            let (file, message) = render_site(&site, &[]);
            assert_eq!(file, "file.rs");
            seen.push(message);
        }
        seen.dedup();
        let ends = whole
            .char_indices()
            .map(|(end, _)| end)
            .chain([whole.len()]);
        assert_eq!(
            seen,
            Vec::from_iter(ends.map(|end| format!("{}…", &whole[..end])))
        );
    }
}
