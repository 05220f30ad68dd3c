//! The forms of the emulator's settings. Programs and `cargo rockernel doctor` judge them alike.
//!
//! An error says what is wrong and what to write, and leaves the setting's name to the caller.

#![allow(clippy::missing_errors_doc, reason = "stated once for all")]

use std::path::Path;
use std::time::Duration;

/// The words of [`CHECK`](crate::CHECK), each in its usual spelling.
pub const CHECKS: [&str; 5] = ["all", "none", "race", "uninitialised", "barrier"];

/// The one of [`CHECKS`] that a word stands for.
pub fn check(word: &str) -> Option<&'static str> {
    let word = word.trim().to_ascii_lowercase();
    let usual = match word.as_str() {
        "" | "0" => "none",
        "1" => "all",
        "races" => "race",
        "uninitialized" => "uninitialised",
        "barriers" => "barrier",
        other => other,
    };
    CHECKS.into_iter().find(|known| *known == usual)
}

/// Reads [`SEED`](crate::SEED).
pub fn seed(text: &str) -> Result<u64, &'static str> {
    text.parse().or(Err("give a whole number below 2^64"))
}

/// Reads [`TIME_LIMIT`](crate::TIME_LIMIT).
pub fn time_limit(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0.0);
    let limit = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit.ok_or("give a number of seconds above zero, such as 10 or 0.5")
}

/// Whether the file that [`PROFILE`](crate::PROFILE) names gets lines of JSON, and not tables.
pub fn profile_is_json(path: &Path) -> Result<bool, &'static str> {
    let has = |extension| path.extension().is_some_and(|own| own == extension);
    if path == "0" || path == "1" {
        Err("it is no switch; name a file, such as profile.txt, or unset it")
    } else if has("json") {
        Err(
            "each launch adds a line of JSON, so name a file that ends in .jsonl, or use \
             `cargo rockernel profile --json`",
        )
    } else {
        Ok(has("jsonl"))
    }
}

/// Reads the number of a device among those of its kind.
pub fn ordinal(text: &str) -> Result<u32, String> {
    text.parse()
        .map_err(|_| format!("`{text}` is not a device's number"))
}

/// What follows `emu:` in a device's name.
#[derive(Debug, PartialEq)]
pub struct Emulated<'a> {
    /// As it was typed.
    pub arch: &'a str,
    /// Tells several of one arch apart.
    pub number: u32,
    /// The size of its memory, as it was typed and in bytes.
    pub memory: Option<(&'a str, u64)>,
}

/// Reads `ARCH`, `ARCH:N`, `ARCH:SIZE` or `ARCH:N:SIZE`, where a size is like `64MiB`.
pub fn emulated(text: &str) -> Result<Emulated<'_>, String> {
    let mut parts = Vec::from_iter(text.split(':'));
    let arch = parts.remove(0);
    let size = parts.pop_if(|part| part.ends_with('B'));
    let memory = size.map(|size| bytes(size).map(|bytes| (size, bytes)));
    let number = (!parts.is_empty()).then(|| ordinal(&parts.join(":")));
    Ok(Emulated {
        arch,
        memory: memory.transpose()?,
        number: number.transpose()?.unwrap_or(0),
    })
}

fn bytes(size: &str) -> Result<u64, String> {
    let scaled = |(unit, shift): (&str, u32)| {
        let count: u64 = size.strip_suffix(unit)?.parse().ok()?;
        count.checked_mul(1 << shift)
    };
    let mut units = [("KiB", 10), ("MiB", 20), ("GiB", 30)].into_iter();
    let bytes = units.find_map(scaled);
    bytes.ok_or_else(|| format!("`{size}` is not a size like 64MiB or 2GiB"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_emulated_device_has_an_optional_number_and_size() {
        let parts = |text| emulated(text).map(|each| (each.arch, each.number, each.memory));
        assert_eq!(parts("gfx942"), Ok(("gfx942", 0, None)));
        assert_eq!(parts("gfx942:3"), Ok(("gfx942", 3, None)));
        assert_eq!(parts("a:2KiB"), Ok(("a", 0, Some(("2KiB", 2048)))));
        assert_eq!(parts("a:1:1MiB"), Ok(("a", 1, Some(("1MiB", 1_048_576)))));
        for wrong in [
            "a:",
            "a:wave64",
            "a:1:2",
            "a:1MB",
            "a:1MiB:1",
            "a:17179869184GiB",
        ] {
            assert!(parts(wrong).is_err(), "{wrong}");
        }
    }
}
