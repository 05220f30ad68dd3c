//! Builds the programs in the file that the fuzzer names, or none if it names no file.

use std::error::Error;
use std::path::PathBuf;
use std::time::Duration;

/// The engine sets this, in `src/engine/worker.rs`.
const BATCH_FILE: &str = "FUZZ_BATCH_FILE";

/// LLVM runs in this process, so this ends a compiler that hangs.
const TIME_LIMIT: Duration = Duration::from_secs(900);

const NO_PROGRAMS: &str =
    "fuzz_support::on_host! { pub static CASES: &[fuzz_support::Case] = &[]; }";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed={BATCH_FILE}");
    let programs = match std::env::var(BATCH_FILE) {
        Ok(file) => {
            println!("cargo::rerun-if-changed={file}");
            std::fs::read_to_string(file)?
        }
        Err(_) => NO_PROGRAMS.to_owned(),
    };
    let folder = PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(folder.join("programs.rs"), programs)?;

    std::thread::spawn(|| {
        std::thread::sleep(TIME_LIMIT);
        eprintln!("error: the kernels were still being compiled after {TIME_LIMIT:?}");
        std::process::exit(1);
    });
    rockernel_build::kernels();
    Ok(())
}
