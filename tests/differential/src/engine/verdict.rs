//! What became of a program, and how that is read from the output of its batch.

use std::collections::BTreeMap;
use std::fmt;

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

/// The sums of the lines `SUBJECT: N of M THINGS` that checks have printed on stderr.
///
/// With these a generator shows that its programs still reach what they are meant to test.
#[derive(Debug, Default)]
pub struct Tallies(BTreeMap<(String, String), [u64; 2]>);

impl Tallies {
    pub(super) fn add(&mut self, output: &str) {
        for (key, [part, whole]) in output.lines().filter_map(tally) {
            let sums = self.0.entry(key).or_default();
            *sums = [sums[0] + part, sums[1] + whole];
        }
    }
}

fn tally(line: &str) -> Option<((String, String), [u64; 2])> {
    let (subject, rest) = line.split_once(": ")?;
    let (part, rest) = rest.split_once(" of ")?;
    let (whole, things) = rest.split_once(' ')?;
    let counts = [part.parse().ok()?, whole.parse().ok()?];
    Some(((subject.to_owned(), things.to_owned()), counts))
}

impl fmt::Display for Tallies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for ((subject, things), [part, whole]) in &self.0 {
            write!(f, "\n    {subject}: {part} of {whole} {things}")?;
        }
        Ok(())
    }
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
