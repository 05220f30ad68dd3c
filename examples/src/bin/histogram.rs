//! `histogram [FILE]`: how often each byte occurs in a file, checked against the host.
//!
//! Without an argument it counts the sums of three dice.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use example_kernels::histogram::{BINS, histogram};
use example_support::{exit_code, print_line};
use rockernel::{Device, launch};

/// How many bytes each workgroup counts.
const SHARE: usize = 1 << 16;

/// How many of the commonest bytes are shown.
const SHOWN: usize = 16;

fn main() -> ExitCode {
    exit_code(run())
}

fn run() -> Result<(), Box<dyn Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let bytes = match &paths[..] {
        [] => dice(),
        [path] => std::fs::read(path)
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?,
        _ => return Err("usage: histogram [FILE]".into()),
    };

    let gpu = Device::auto()?;
    let (input, mut totals) = (gpu.upload(&bytes)?, gpu.zeros::<u64>(BINS)?);
    let start = Instant::now();
    launch!(histogram<<<bytes.len().div_ceil(SHARE), BINS>>>(&input, &mut totals))?;
    let totals = totals.to_vec()?;
    print_line(format_args!(
        "counted {} bytes on {gpu}: {:.2?}, with loading the kernel",
        bytes.len(),
        start.elapsed()
    ))?;

    let mut expected = [0; BINS];
    bytes
        .iter()
        .for_each(|&byte| expected[usize::from(byte)] += 1);
    if totals != expected {
        return Err("the GPU's counts differ from the host's".into());
    }

    let mut bins: Vec<(u8, u64)> = (0..=u8::MAX)
        .zip(totals)
        .filter(|(_, total)| *total > 0)
        .collect();
    bins.sort_by_key(|(_, total)| std::cmp::Reverse(*total));
    bins.truncate(SHOWN);
    let most = bins.first().map_or(1, |(_, total)| *total);
    bins.sort();
    for (byte, total) in bins {
        let letter = if byte.is_ascii_graphic() {
            byte.into()
        } else {
            ' '
        };
        print_line(format_args!(
            "{byte:3} {letter} {total:10} {}",
            "#".repeat((50 * total / most) as usize)
        ))?;
    }
    Ok(())
}

/// Every throw of three dice, thousands of times.
fn dice() -> Vec<u8> {
    (0..216 * 5000)
        .map(|i: u32| (3 + i % 6 + i / 6 % 6 + i / 36 % 6) as u8)
        .collect()
}
