//! Picks, out of the host's rustflags, those that change what a crate's source means, and those that a linker needs.
//!
//! All others, such as `-C target-cpu=native` or `-C instrument-coverage`, are about the host's machine code.

use serde::{Deserialize, Serialize};

/// The checks that rustc compiles into a crate.
#[derive(Clone, Copy, Debug, Default, Deserialize, Hash, PartialEq, Eq, Serialize)]
pub(crate) struct Checks {
    pub debug_assertions: bool,
    pub overflow_checks: bool,
}

impl Checks {
    pub(crate) fn any(self) -> bool {
        self.debug_assertions || self.overflow_checks
    }
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Flags {
    /// The values of `--cfg`.
    pub cfgs: Vec<String>,
    /// What build scripts and procedural macros may need in order to link.
    pub linking: Vec<String>,
    debug_assertions: Option<bool>,
    overflow_checks: Option<bool>,
    is_optimized: Option<bool>,
}

impl Flags {
    /// Those that cargo has gathered for this build, from the environment and its configuration.
    pub(crate) fn from_env() -> Self {
        let encoded = std::env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
        Self::parse(encoded.split('\x1f'))
    }

    fn parse<'a>(mut words: impl Iterator<Item = &'a str>) -> Self {
        let mut flags = Self::default();
        while let Some(word) = words.next() {
            let (option, value) = match word {
                "--cfg" | "--codegen" | "-C" | "-L" | "-l" => {
                    (word, words.next().unwrap_or_default())
                }
                _ if word.starts_with("--") => word.split_once('=').unwrap_or((word, "")),
                _ => word.split_at_checked(2).unwrap_or((word, "")),
            };
            match option {
                "--cfg" => flags.cfgs.push(value.to_owned()),
                "--codegen" | "-C" => flags.take_codegen_option(value),
                "-L" | "-l" => flags.linking.push(format!("{option}{value}")),
                "-O" => flags.is_optimized = Some(true),
                _ => {}
            }
        }
        flags
    }

    fn take_codegen_option(&mut self, option: &str) {
        let (name, value) = option.split_once('=').unwrap_or((option, "yes"));
        let is_on = matches!(value, "y" | "yes" | "on" | "true");
        match name.replace('_', "-").as_str() {
            "debug-assertions" => self.debug_assertions = Some(is_on),
            "overflow-checks" => self.overflow_checks = Some(is_on),
            "opt-level" => self.is_optimized = Some(value != "0"),
            "target-feature" => {
                let runtime = value
                    .split(',')
                    .filter(|feature| feature.ends_with("crt-static"));
                self.linking
                    .extend(runtime.map(|feature| format!("-Ctarget-feature={feature}")));
            }
            "default-linker-libraries"
            | "linker"
            | "linker-flavor"
            | "linker-features"
            | "link-arg"
            | "link-args"
            | "link-self-contained" => self.linking.push(format!("-C{option}")),
            _ => {}
        }
    }

    /// The checks of a crate whose profile has these, once rustc has read these flags too.
    ///
    /// Cargo names a check to rustc only where it differs from rustc's default. Debug assertions default to on in
    /// unoptimised code, and overflow checks default to the same as debug assertions.
    pub(crate) fn apply(&self, profile: Checks, is_optimized: bool) -> Checks {
        let cargo_names_assertions = profile.debug_assertions == is_optimized;
        let debug_assertions = match self.debug_assertions {
            Some(flag) => flag,
            None if cargo_names_assertions => profile.debug_assertions,
            None => !self.is_optimized.unwrap_or(is_optimized),
        };
        let cargo_names_checks = profile.overflow_checks != profile.debug_assertions;
        let overflow_checks = match self.overflow_checks {
            Some(flag) => flag,
            None if cargo_names_checks => profile.overflow_checks,
            None => debug_assertions,
        };
        Checks {
            debug_assertions,
            overflow_checks,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Flags {
        Flags::parse(line.split(' '))
    }

    #[test]
    fn cfgs_and_linker_flags_are_kept_and_the_rest_is_not() {
        let flags = parse(
            "--cfg a --cfg=b=\"c\" -C target-cpu=native -Clink-arg=-s -L /x -Cinstrument-coverage",
        );
        assert_eq!(flags.cfgs, ["a", "b=\"c\""]);
        assert_eq!(flags.linking, ["-Clink-arg=-s", "-L/x"]);
        let flags = parse("-l m -Ctarget-feature=+avx2,-crt-static");
        assert_eq!(flags.linking, ["-lm", "-Ctarget-feature=-crt-static"]);
    }

    #[test]
    fn flags_override_the_profile_as_they_do_in_rustc() {
        let checks = |debug_assertions, overflow_checks| Checks {
            debug_assertions,
            overflow_checks,
        };
        let in_dev = |line| parse(line).apply(checks(true, true), false);
        let in_release = |line| parse(line).apply(checks(false, false), true);
        assert_eq!(in_dev(""), checks(true, true));
        assert_eq!(in_dev("-C overflow-checks=off"), checks(true, false));
        assert_eq!(in_dev("-Copt-level=3"), checks(false, false));
        assert_eq!(in_release(""), checks(false, false));
        assert_eq!(in_release("-Coverflow_checks"), checks(false, true));
        assert_eq!(
            in_release("--codegen=debug-assertions=y"),
            checks(true, true)
        );
    }
}
