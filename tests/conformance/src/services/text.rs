//! Any text that a kernel prints or panics with arrives as `format!` gives it.

use std::fmt::Write;

use rockernel::{CapturedOutput, Panic, launch};
use services_kernels::hostcalls::ask;
use services_kernels::text::*;
use test_harness::{Outcome, Test, tests};

use super::panic_of;
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        printed_text_stays_text,
        a_panics_text_stays_text,
        a_long_message_is_cut_only_at_its_end,
        a_message_that_just_fits_is_whole,
        a_closures_panic_text_stays_text,
    ]
}

/// Texts that look like the marks of a number, of a broken character or of the end.
const TEXTS: [&str; 6] = [
    "\u{fdd0}2,20,2a,0;",
    "2,20,2a,0;",
    "#2,20,2a,0;\u{ff}2,20,2a,0;",
    "a\u{fffd}b\n\u{fdd0}\u{10ffff}",
    "\0middle\0end\0",
    "",
];

/// The room for a panic's file name, one more byte, and its message.
const ROOM: usize = 8192;

fn kernel_panic(case: u32, text: &str) -> Outcome<Panic> {
    let bytes = gpu().upload(text.as_bytes())?;
    launch!(panic_with_text<<<1, 1>>>(case, &bytes, 1234))?;
    Ok(panic_of(gpu().synchronize()))
}

fn host_message(case: u32, text: &str) -> String {
    let payload = std::panic::catch_unwind(|| fail_with_text(case, text, 1234)).unwrap_err();
    match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => (*payload.downcast::<&str>().unwrap()).into(),
    }
}

fn printed_text_stays_text() -> Outcome {
    let letters = ['\u{fdd0}', '#', '\u{ff}', '\u{fffd}', '\0', '\u{fe}'];
    for (text, letter) in TEXTS.into_iter().zip(letters) {
        let mut expected = String::new();
        macro_rules! collect {
            ($($message:tt)*) => { expected.write_fmt(format_args!($($message)*))? };
        }
        services_kernels::texts!(collect, text, letter, 77);

        let printed = CapturedOutput::start();
        let bytes = gpu().upload(text.as_bytes())?;
        launch!(print_text<<<1, 1>>>(&bytes, letter.into(), 77))?;
        gpu().synchronize()?;
        assert_eq!(printed.take_stdout(), expected);
    }
    Ok(())
}

fn a_panics_text_stays_text() -> Outcome {
    for case in 0..TEXT_CASES {
        for text in TEXTS {
            assert_eq!(kernel_panic(case, text)?.message, host_message(case, text));
        }
    }
    Ok(())
}

fn a_long_message_is_cut_only_at_its_end() -> Outcome {
    // The padding moves the cut through each byte of a character.
    for padding in 0..4 {
        let start = "so far \u{fffd} and \u{fdd0}\0";
        let text = [start, &"x".repeat(padding), &"\u{1f980}".repeat(2250)].concat();
        let panic = kernel_panic(0, &text)?;
        let kept = panic.message.strip_suffix('…').expect("the cut is marked");
        assert!(text.starts_with(kept), "{kept}");
        let used = panic.file.len() + 1 + kept.len();
        assert!((ROOM - 4..=ROOM).contains(&used), "{used} bytes are kept");
    }
    Ok(())
}

fn a_message_that_just_fits_is_whole() -> Outcome {
    let room = ROOM - kernel_panic(0, "")?.file.len() - 1;
    let text = "x".repeat(room);
    assert_eq!(kernel_panic(0, &text)?.message, text);
    let longer = kernel_panic(0, &"x".repeat(room + 1))?;
    assert_eq!(longer.message, format!("{}…", &text[1..]));
    Ok(())
}

fn a_closures_panic_text_stays_text() -> Outcome {
    let text = TEXTS.concat().repeat(200);
    let message = text.clone();
    let handler = gpu().hostcall_handler(move |_: u32| -> u64 { panic!("{message}") });
    let mut out = gpu().zeros::<u64>(1)?;
    launch!(ask<<<1, 1>>>(&handler, &mut out))?;
    assert!(panic_of(out.to_vec()).message.ends_with(&text));
    Ok(())
}
