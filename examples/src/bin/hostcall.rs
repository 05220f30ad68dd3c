//! `hostcall FILE`: a kernel counts a file's lines and bytes, and the host reads it for the kernel.
//!
//! Without an argument it counts a file of its own.

use std::error::Error;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::process::ExitCode;

use example_kernels::hostcall::{BLOCK_BYTES, Block, count};
use example_support::{exit_code, print_line};
use rockernel::{Device, launch};

fn main() -> ExitCode {
    exit_code(run())
}

fn run() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args_os().skip(1).map(PathBuf::from));
    let path = match &arguments[..] {
        [] => {
            let path = std::env::temp_dir().join("rockernel-hostcall.txt");
            std::fs::write(&path, "A line for the GPU.\n".repeat(1000))?;
            path
        }
        [path] => path.clone(),
        _ => return Err("give one file, or none".into()),
    };
    let unreadable = |error| {
        format!(
            "cannot read {}: {error}; give an ordinary file",
            path.display()
        )
    };
    let mut file = File::open(&path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    read_at(&mut file, 0, size).map_err(unreadable)?;
    // A device, or a file under /proc, has the size 0 whatever it holds.
    if size == 0 && file.read(&mut [0]).map_err(unreadable)? != 0 {
        return Err(unreadable(io::Error::other("its size is unknown")).into());
    }

    let gpu = Device::auto()?;
    // If the closure panics, so does the work-item that called it, and the wait below returns that.
    let reader = gpu.hostcall_handler(move |offset| {
        read_at(&mut file, offset, size).expect("the file can be read")
    });
    let mut totals = gpu.zeros::<u64>(2)?;
    launch!(count<<<2, 64>>>(&reader, &mut totals))?;
    let totals = totals.to_vec()?;
    print_line(format_args!(
        "{} lines and {} bytes in {}",
        totals[0],
        totals[1],
        path.display()
    ))?;
    assert!(!arguments.is_empty() || totals == [1000, size]);
    Ok(())
}

/// Reads no further than `size`, so that a file which keeps growing still ends.
fn read_at(file: &mut File, offset: u64, size: u64) -> io::Result<Block> {
    let mut bytes = [0; BLOCK_BYTES];
    let len = size.saturating_sub(offset).min(BLOCK_BYTES as u64);
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes[..len as usize])?;
    Ok(Block {
        len: len as u32,
        bytes,
    })
}
