//! Runs the checks of a batch, and prints a verdict for each.
//!
//! The engine reads what this prints: `ok NAME LAUNCHES`, or `FAILED NAME DEVICE` and indented lines.

use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use rockernel::Device;

/// A check that takes longer has hung.
const TIME_LIMIT: Duration = Duration::from_secs(180);

/// The device of a packed batch that is started without arguments.
const DEFAULT_DEVICE: &str = "cuda:0";

/// A device to compare with the host.
#[derive(Debug)]
pub struct Gpu {
    /// The name that opened it, such as `emu:gfx942`.
    pub name: String,
    /// The open device.
    pub device: Device,
}

impl Gpu {
    /// A disagreement on this device. The text gives the inputs and both results.
    pub fn failure(&self, text: impl ToString) -> Failure {
        Failure {
            device: self.name.clone(),
            text: text.to_string(),
        }
    }
}

/// How a device disagreed with the host.
#[derive(Debug)]
pub struct Failure {
    device: String,
    text: String,
}

/// The number of launches that agreed with the host, or the first that did not.
pub type Verdict = Result<u64, Failure>;

/// A program's name, and its check.
pub type Case = (&'static str, fn(&[Gpu]) -> Verdict);

/// The `main` of a batch. Its arguments are a list of devices, and the index of the first case to run.
pub fn run(cases: &[Case]) -> ExitCode {
    match run_cases(cases) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

/// Returns whether all agreed.
fn run_cases(cases: &[Case]) -> Result<bool, Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let names = arguments.next().unwrap_or(DEFAULT_DEVICE.into());
    let first = arguments.next().map_or(Ok(0), |first| first.parse())?;
    let cases = cases.get(first..).unwrap_or_default();

    let progress = start_watchdog();
    let mut gpus = open(&names)?;
    let mut agreed = 0;
    for (name, check) in cases {
        progress.send(())?;
        match check(&gpus) {
            Ok(launches) => {
                agreed += 1;
                println!("ok {name} {launches}");
            }
            Err(Failure { device, text }) => {
                println!("FAILED {name} {device}");
                text.lines().for_each(|line| println!("    {line}"));
                // A fault may have left a device unusable.
                gpus.clear();
                gpus = open(&names)?;
            }
        }
    }
    println!(
        "{agreed} of {} kernels agreed with the host on {names}",
        cases.len()
    );
    Ok(agreed == cases.len())
}

fn open(names: &str) -> rockernel::Result<Vec<Gpu>> {
    let mut gpus = Vec::new();
    for name in names.split(',') {
        gpus.push(Gpu {
            name: name.to_owned(),
            device: Device::open(name)?,
        });
    }
    Ok(gpus)
}

/// Ends the process if nothing is sent for [`TIME_LIMIT`].
fn start_watchdog() -> Sender<()> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let end = std::iter::repeat_with(|| receiver.recv_timeout(TIME_LIMIT)).find(Result::is_err);
        if end == Some(Err(RecvTimeoutError::Timeout)) {
            eprintln!("error: a check was still running after {TIME_LIMIT:?}");
            std::process::abort();
        }
    });
    sender
}
