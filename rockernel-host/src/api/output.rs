//! Collects what kernels print.

use std::marker::PhantomData;
use std::sync::Arc;

use crate::services::print::Captured;
use crate::services::spool::StandardStream;

/// Collects what is printed by the kernels and graphs that this thread launches while it lives.
///
/// Without one, a kernel's output goes to the process's standard output and error, through `std`'s
/// `print!`. A launch's output is complete once a wait has covered the launch.
///
/// ```
/// let printed = rockernel::CapturedOutput::start();
/// // Launch a kernel here, and wait for it.
/// assert_eq!(printed.take_stdout(), "");
/// ```
#[derive(Debug)]
#[must_use = "capturing ends when this is dropped"]
pub struct CapturedOutput {
    captured: Arc<Captured>,
    this_thread: PhantomData<*const ()>,
}

impl CapturedOutput {
    /// Starts to capture. If this thread has several captures, the newest gets the output.
    pub fn start() -> Self {
        Self {
            captured: Captured::start(),
            this_thread: PhantomData,
        }
    }

    /// Takes what `print!` and `println!` have printed so far.
    pub fn take_stdout(&self) -> String {
        self.captured.take(StandardStream::Output)
    }

    /// Takes what `eprint!`, `eprintln!` and `dbg!` have printed so far.
    pub fn take_stderr(&self) -> String {
        self.captured.take(StandardStream::Error)
    }
}
