//! Reads, out of cargo's command line, the options that decide what it compiles.
//!
//! The command line is never run again as it is. So nothing that is meant for the user's program can reach cargo.

use std::ffi::OsString;

use lexopt::{Arg, Parser};

/// Options that choose packages, targets or features, and take a value.
const CHOICES: [&str; 8] = [
    "package", "exclude", "features", "target", "bin", "example", "test", "bench",
];

/// Those that take none.
const SWITCHES: [&str; 12] = [
    "workspace",
    "all",
    "all-features",
    "no-default-features",
    "lib",
    "bins",
    "examples",
    "tests",
    "benches",
    "all-targets",
    "doc",
    "ignore-rust-version",
];

/// Options that make no difference, but whose value must not be taken for something else.
const IGNORED: [&str; 10] = [
    "color",
    "message-format",
    "jobs",
    "target-dir",
    "artifact-dir",
    "crate-type",
    "root",
    "index",
    "registry",
    "token",
];

/// What cargo was asked to do.
#[derive(Clone, Debug, Default, Hash, PartialEq)]
pub(crate) struct Request {
    pub subcommand: String,
    /// The options that choose packages, targets and features, each as one word.
    pub choices: Vec<OsString>,
    pub profile: Option<String>,
    pub manifest: Option<OsString>,
    /// The values of `--config`.
    pub configs: Vec<OsString>,
    /// The values of `-Z`.
    pub unstable: Vec<OsString>,
    pub is_offline: bool,
    pub is_locked: bool,
    /// For `install`: the packages, each with `@VERSION` if it has one.
    pub installed: Vec<String>,
    /// For `install`: the value of `--path`.
    pub installed_from: Option<OsString>,
    /// For `install`: the value of `--git`.
    pub git: Option<String>,
    /// For `install`: the branch, `tags/TAG` or the revision.
    pub git_reference: Option<String>,
}

impl Request {
    /// `alias` gives the words that a subcommand stands for, if the user has defined it.
    pub(crate) fn parse(
        arguments: Vec<OsString>,
        alias: impl Fn(&Self, &str) -> Option<Vec<OsString>>,
    ) -> Result<Self, lexopt::Error> {
        let mut request = Self::default();
        let mut version = None;
        let mut parser = Parser::from_args(arguments);
        while let Some(argument) = parser.next()? {
            let option = match argument {
                Arg::Long("version" | "vers") => {
                    version = Some(text(&mut parser)?);
                    continue;
                }
                Arg::Long(name) => name.to_owned(),
                Arg::Short(letter) => long_name(letter).to_owned(),
                Arg::Value(word) => {
                    let word = word.to_string_lossy().into_owned();
                    match request.subcommand.as_str() {
                        // Cargo has refused aliases that form a cycle.
                        "" => match user_alias(&request, &word, &alias) {
                            Some(mut words) => {
                                words.extend(parser.raw_args()?);
                                parser = Parser::from_args(words);
                            }
                            None => request.subcommand = full_name(&word).to_owned(),
                        },
                        "run" => break,
                        "install" => request.installed.push(word),
                        _ => {}
                    }
                    continue;
                }
            };
            request.take(&option, &mut parser)?;
        }
        if let Some((name, version)) = request.installed.first_mut().zip(version) {
            *name = format!("{name}@{version}");
        }
        Ok(request)
    }

    fn take(&mut self, option: &str, parser: &mut Parser) -> Result<(), lexopt::Error> {
        match option {
            "release" => self.profile = Some("release".to_owned()),
            "debug" => self.profile = Some("dev".to_owned()),
            "profile" => self.profile = Some(text(parser)?),
            "manifest-path" => self.manifest = Some(parser.value()?),
            "path" => self.installed_from = Some(parser.value()?),
            "config" => self.configs.push(parser.value()?),
            "Z" => self.unstable.push(parser.value()?),
            "offline" => self.is_offline = true,
            "locked" => self.is_locked = true,
            "frozen" => {
                self.is_offline = true;
                self.is_locked = true;
            }
            "git" => self.git = Some(text(parser)?),
            "branch" | "rev" => self.git_reference = Some(text(parser)?),
            "tag" => self.git_reference = Some(format!("tags/{}", text(parser)?)),
            _ if CHOICES.contains(&option) => {
                let mut word = OsString::from(format!("--{option}="));
                word.push(parser.value()?);
                self.choices.push(word);
            }
            _ if SWITCHES.contains(&option) => self.choices.push(format!("--{option}").into()),
            _ if option == "C" || IGNORED.contains(&option) => drop(parser.value()?),
            // An unknown letter, after which more may follow in the same word.
            "" => {}
            _ => drop(parser.optional_value()),
        }
        Ok(())
    }

    /// The subcommand that shows the units which this one compiles, if there is one.
    pub(crate) fn subcommand_with_graph(&self) -> Option<&str> {
        match self.subcommand.as_str() {
            "fix" => Some("check"),
            // `cargo run --unit-graph` panics.
            "run" => Some("build"),
            name @ ("build" | "check" | "test" | "bench" | "doc" | "rustc" | "rustdoc") => {
                Some(name)
            }
            _ => None,
        }
    }
}

/// The value of the option that was just read.
fn text(parser: &mut Parser) -> Result<String, lexopt::Error> {
    Ok(parser.value()?.to_string_lossy().into_owned())
}

/// No alias can replace a subcommand of cargo's own, so cargo is not asked about these.
fn user_alias(
    request: &Request,
    word: &str,
    alias: impl Fn(&Request, &str) -> Option<Vec<OsString>>,
) -> Option<Vec<OsString>> {
    const BUILT_IN: [&str; 12] = [
        "build", "check", "run", "test", "bench", "doc", "rustc", "rustdoc", "fix", "install",
        "package", "publish",
    ];
    if BUILT_IN.contains(&word) {
        return None;
    }
    alias(request, word)
}

fn full_name(subcommand: &str) -> &str {
    match subcommand {
        "b" => "build",
        "c" => "check",
        "d" => "doc",
        "r" => "run",
        "t" => "test",
        other => other,
    }
}

fn long_name(letter: char) -> &'static str {
    match letter {
        'p' => "package",
        'F' => "features",
        'r' => "release",
        'm' => "manifest-path",
        'j' => "jobs",
        'Z' => "Z",
        'C' => "C",
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split_whitespace().map(OsString::from).collect()
    }

    fn parse(line: &str) -> Request {
        let alias = |_: &Request, name: &str| match name {
            "xtask" => Some(words("r -q --package xtask --")),
            "fast" => Some(words("test --profile fast")),
            _ => None,
        };
        Request::parse(words(line), alias).expect("a valid command line")
    }

    #[test]
    fn options_are_read_in_each_spelling() {
        let request = parse("--config a=1 -vv b -qrp app -Fx/y --timings=html -j 2 --frozen");
        assert_eq!(request.subcommand, "build");
        assert_eq!(request.choices, words("--package=app --features=x/y"));
        assert_eq!(request.profile.as_deref(), Some("release"));
        assert_eq!(request.configs, words("a=1"));
        assert!(request.is_offline && request.is_locked);
    }

    #[test]
    fn the_arguments_of_the_users_program_are_left_out() {
        assert_eq!(parse("run input.png --release"), parse("run"));
        assert_eq!(parse("test name -- --release"), parse("test"));
        assert_eq!(parse("test name --release"), parse("test -r"));
        assert_eq!(parse("xtask --release"), parse("run -p xtask"));
    }

    #[test]
    fn a_version_may_come_before_its_package() {
        assert_eq!(parse("install --version 1.0 app"), parse("install app@1.0"));
    }

    #[test]
    fn an_alias_is_followed_by_the_rest_of_the_line() {
        assert_eq!(parse("fast -F x"), parse("test --profile=fast -F x"));
    }
}
