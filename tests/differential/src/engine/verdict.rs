//! What became of a program, and how that is read from the output of its batch.

/// The number of launches that agreed with the host, or the failure.
pub type Verdict = Result<u64, Failure>;

/// The ways to fail. Shrinking keeps to the one that it started with.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Kind {
    /// A result differed from the host's, or a launch failed.
    Wrong,
    /// The process that ran the program died or hung.
    Crash,
    /// The kernel build failed, crashed or hung.
    Build,
    /// The source is not valid Rust, which is the generator's fault.
    Invalid,
}

/// How a program failed.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The way in which it failed.
    pub kind: Kind,
    /// The device that disagreed, or all of them, between commas, if that is not known.
    pub devices: String,
    /// The inputs and both results, or the error.
    pub text: String,
}

/// Reads the verdicts that `fuzz_support::run` printed.
pub(super) fn parse(output: &str) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    for line in output.lines() {
        if let Some(text) = line.strip_prefix("    ") {
            if let Some(Err(Failure { text: all, .. })) = verdicts.last_mut() {
                *all += text;
                all.push('\n');
            }
            continue;
        }
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["ok", _, launches] => verdicts.extend(launches.parse().ok().map(Ok)),
            ["FAILED", _, device] => verdicts.push(Err(Failure {
                kind: Kind::Wrong,
                devices: device.to_owned(),
                text: String::new(),
            })),
            _ => {}
        }
    }
    verdicts
}
