//! Kernels that print and panic with awkward text.

use core::fmt::{self, Write};

use rockernel::prelude::*;

#[derive(Debug)]
pub struct Labelled<'a> {
    pub label: &'a str,
    pub count: u32,
}

/// Shows a string by writing one character at a time.
#[derive(Debug)]
pub struct InPieces<'a>(pub &'a str);

impl fmt::Display for InPieces<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| f.write_char(letter))
    }
}

/// Gives each message to a macro: `print` on the GPU, and on the host one that collects the expected text.
#[macro_export]
macro_rules! texts {
    ($print:ident, $text:expr, $letter:expr, $count:expr) => {{
        let text: &str = $text;
        let letter: char = $letter;
        let count: u32 = $count;
        $print!("\u{fdd0}2,20,2a,0;\n");
        $print!("\u{fdd0}2,20; {count} \u{fffd}\0\u{ff}2,20; {count}\n");
        $print!("{letter}2,20,2a,0; {letter:?} {letter:\u{fdd0}^5} {count:\u{fdd0}>7}\n");
        $print!("{text}{count}{text:?}{count}\n");
        $print!("{text:\u{fdd0}>40}|{text:<40.3}|{letter}{text}\n");
        $print!("{}\n", $crate::text::InPieces(text));
        $print!("{:#?}\n", $crate::text::Labelled { label: text, count });
    }};
}

#[kernel]
pub fn print_text(bytes: &[u8], letter: u32, count: u32) {
    let text = str::from_utf8(bytes).unwrap_or_default();
    let letter = char::from_u32(letter).unwrap_or_default();
    texts!(print, text, letter, count);
}

#[inline(never)]
#[track_caller]
fn fail_for_the_caller(count: u32) {
    panic!("\0\u{fdd0}2,20; {count}\0");
}

/// The host runs this too, for the expected messages. The cases take each of the three routes of a panic.
#[inline(always)]
pub fn fail_with_text(case: u32, text: &str, count: u32) {
    match case {
        0 => panic!("{text}"),
        1 => panic!("{count}{}{count}", InPieces(text)),
        2 => panic!("{:#?}", Labelled { label: text, count }),
        3 => panic!("\u{fdd0}2,20,2a,0;\u{fffd}"),
        4 => panic!("\u{fdd0}2,20; {count}\0\0"),
        5 => fail_for_the_caller(count),
        _ => fail_for_the_caller(count / 2),
    }
}

pub const TEXT_CASES: u32 = 7;

#[kernel]
pub fn panic_with_text(case: u32, bytes: &[u8], count: u32) {
    fail_with_text(case, str::from_utf8(bytes).unwrap_or_default(), count);
}
