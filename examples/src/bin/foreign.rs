//! Rust kernels and a HIP C++ kernel on one buffer: the sums of the odd numbers are the squares.
//!
//! It builds `running_sum.hip` with clang, or for NVIDIA with nvcc. To use a file that is built already,
//! such as one from `hipcc --genco`, name it as the argument.

use std::error::Error;
use std::process::{Command, ExitCode};

use example_kernels::foreign::{odd_numbers, roots};
use rockernel::{Arg, Device, DeviceKind, Launch, launch};

const SOURCE: &str = include_str!("../running_sum.hip");
const COUNT: u32 = 1000;
/// The exit status by which a test says that it could not run.
const NO_COMPILER: u8 = 77;

/// The source as a code object or as PTX, or `None` if there is no compiler.
fn compile(gpu: &Device) -> Result<Option<Vec<u8>>, Box<dyn Error>> {
    let arch = &gpu.properties().arch;
    let (compilers, options): (&[_], _) = match gpu.properties().kind {
        DeviceKind::Cuda => (&["nvcc"], "-x cu --ptx".into()),
        _ => (
            &["/opt/rocm/llvm/bin/clang", "clang-22", "clang"],
            format!(
                "-x hip --offload-arch={arch} --offload-device-only -mcode-object-version=5 -O3 \
                 -nogpuinc -nogpulib -DWITHOUT_ROCM"
            ),
        ),
    };
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("source"), SOURCE)?;
    for compiler in compilers {
        let mut command = Command::new(compiler);
        command
            .current_dir(&folder)
            .args(options.split_whitespace());
        match command.args(["source", "-o", "image"]).status() {
            Ok(status) if status.success() => {
                return Ok(Some(std::fs::read(folder.path().join("image"))?));
            }
            Ok(status) => return Err(format!("{compiler} ended with {status}").into()),
            Err(_) => {}
        }
    }
    Ok(None)
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let gpu = Device::auto()?;
    let image = match std::env::args_os().nth(1) {
        Some(path) => Some(
            std::fs::read(&path)
                .map_err(|error| format!("cannot read {}: {error}", path.display()))?,
        ),
        None => compile(&gpu)?,
    };
    let Some(image) = image else {
        eprintln!(
            "this example needs a C++ compiler for {gpu}: install clang and lld, or for NVIDIA nvcc"
        );
        return Ok(NO_COMPILER.into());
    };
    // SAFETY: the source has no static initialisers.
    let running_sum = unsafe { gpu.load_module(&image) }?.kernel("running_sum")?;

    let mut values = gpu.zeros::<u32>(COUNT as usize)?;
    launch!(odd_numbers<<<COUNT.div_ceil(256), 256>>>(&mut values))?;
    // SAFETY: one block, with a work-item for each element, is what the kernel asks for.
    unsafe {
        running_sum.launch(
            Launch::new(1, COUNT),
            &[Arg::writes(&mut values), Arg::value(COUNT)],
        )
    }?;
    let sums = values.view(..8)?.to_vec()?;
    launch!(roots<<<COUNT.div_ceil(256), 256>>>(&mut values))?;

    let values = values.to_vec()?;
    assert!(values.iter().copied().eq(1..=COUNT));
    println!("on {gpu}");
    println!("C++ summed Rust's odd numbers: {sums:?}");
    println!("Rust took their roots: {:?}", &values[..8]);
    Ok(ExitCode::SUCCESS)
}
