//! A test runner whose tests can report that they did not run.
//!
//! Rust's own harness knows only "passed" and "failed" once a test has started, so a test that
//! finds no clang would have to pass. A test binary with `harness = false` lists its tests with
//! [`tests!`] and hands them to [`run`] instead.
//!
//! ```
//! use test_harness::{Outcome, tests};
//!
//! fn addition_commutes() -> Outcome {
//!     assert_eq!(1 + 2, 2 + 1);
//!     Ok(())
//! }
//!
//! test_harness::run(tests![addition_commutes]);
//! ```

pub mod heap;
pub mod tools;

use std::error::Error;
use std::fmt;
use std::fs::OpenOptions;
use std::io::Write;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Completion, Trial};
use rockernel_settings::internal::NOT_RUN_LOG;

/// What a test returns. Any error fails the test, except the one from [`not_run`].
pub type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

/// A test's name and its body.
pub type Test = (&'static str, fn() -> Outcome);

/// Calls a test's body, and gives the test's outcome.
pub type Wrapper = fn(fn() -> Outcome) -> Outcome;

#[derive(Debug)]
struct NotRun(String);

impl fmt::Display for NotRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "not run: {}", self.0)
    }
}

impl Error for NotRun {}

/// Ends a test as neither passed nor failed.
///
/// # Errors
///
/// Always: return it from the test.
pub fn not_run<T>(reason: impl Into<String>) -> Outcome<T> {
    Err(Box::new(NotRun(reason.into())))
}

/// Lists test functions, each named after its module and itself.
#[macro_export]
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        ::std::vec![$((
            concat!(module_path!(), "::", stringify!($test)),
            $test as fn() -> $crate::Outcome,
        )),*]
    };
}

/// Runs the tests that the command line selects, which is that of Rust's own harness.
pub fn run(tests: impl IntoIterator<Item = Test>) -> ExitCode {
    run_with(&Arguments::from_args(), tests, |body| body())
}

/// As [`run`], but one test at a time, for tests that share something.
pub fn run_serially(tests: impl IntoIterator<Item = Test>) -> ExitCode {
    run_serially_through(tests, |body| body())
}

/// As [`run_serially`], but `wrapper` calls each test's body, and can check what it leaves behind.
pub fn run_serially_through(tests: impl IntoIterator<Item = Test>, wrapper: Wrapper) -> ExitCode {
    let arguments = Arguments {
        test_threads: Some(1),
        ..Arguments::from_args()
    };
    run_with(&arguments, tests, wrapper)
}

fn run_with(
    arguments: &Arguments,
    tests: impl IntoIterator<Item = Test>,
    wrapper: Wrapper,
) -> ExitCode {
    let trials = tests.into_iter().map(|test| trial(test, wrapper));
    libtest_mimic::run(arguments, trials.collect()).exit_code()
}

/// Asserts that `text` holds each of `parts`.
#[track_caller]
pub fn assert_mentions(text: impl fmt::Display, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from:\n{text}");
    }
}

/// Asserts that `result` is an error whose message holds each of `parts`.
#[track_caller]
pub fn assert_fails<T, E: fmt::Display>(result: Result<T, E>, parts: &[&str]) {
    match result {
        Ok(_) => panic!("expected an error that mentions {parts:?}"),
        Err(error) => assert_mentions(error, parts),
    }
}

fn trial((path, body): Test, wrapper: Wrapper) -> Trial {
    let name = path.split_once("::").map_or(path, |(_crate, name)| name);
    Trial::ignorable_test(name, move || match wrapper(body) {
        Ok(()) => Ok(Completion::Completed),
        Err(error) => match error.downcast_ref::<NotRun>() {
            Some(not_run) => {
                log_not_run(path, not_run)?;
                Ok(Completion::ignored_with(not_run))
            }
            None => Err(error.into()),
        },
    })
}

fn log_not_run(test: &str, NotRun(reason): &NotRun) -> std::io::Result<()> {
    let Some(log) = std::env::var_os(NOT_RUN_LOG) else {
        return Ok(());
    };
    let mut log = OpenOptions::new().create(true).append(true).open(log)?;
    log.write_all(format!("{test}: {reason}\n").as_bytes())
}
