//! What the examples share: their command lines, their output, and sizes that suit the device.

mod output;

use std::error::Error;
use std::process::ExitCode;
use std::str::FromStr;

pub use output::{print_line, write_file};
use rockernel::Device;

/// Prints an error as a sentence. Returned from `main`, a string would show in quotes.
pub fn exit_code(result: Result<(), Box<dyn Error>>) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// The program's arguments after the first `skipped`, if all are numbers.
pub fn numbers<T: FromStr>(skipped: usize) -> Option<Vec<T>> {
    let words = std::env::args_os().skip(1 + skipped);
    words.map(|word| word.to_str()?.parse().ok()).collect()
}

/// Whether the CPU runs the kernels, so that an example should choose a small problem.
///
/// It goes by the model: when the tests run AMD's HIP runtime on an emulated GPU, the kind is `Hip`.
pub fn is_emulated(gpu: &Device) -> bool {
    gpu.properties().model.starts_with("emulated")
}
