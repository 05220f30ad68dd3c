//! clang and LLVM's tools, which tests use as an independent source of expected values.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Outcome, not_run};

/// The LLVM major version whose tools the tests use: that of the pinned rustc.
const LLVM_MAJOR: u32 = 22;

/// The root of the repository.
pub fn repository() -> &'static Path {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.nth(2).expect("this crate is two folders down")
}

/// The folder of the C++ reference kernels, `kernels.cu`, and their `prelude.h`.
pub fn reference() -> PathBuf {
    repository().join("tests/reference")
}

/// Finds a program on the `PATH`.
pub fn find(program: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(program))
        .find(|path| path.is_file())
}

/// A command for one of LLVM's programs, such as `clang`, `llvm-mc` or `llvm-objdump`.
///
/// # Errors
///
/// Ends the test as not run if the program is missing.
pub fn llvm(program: &str) -> Outcome<Command> {
    let program = format!("{program}-{LLVM_MAJOR}");
    match find(&program) {
        Some(path) => Ok(Command::new(path)),
        None => not_run(format!("{program} is not on the PATH")),
    }
}

/// A program without the variables that start with these, and with plain output from cargo.
fn without(program: impl AsRef<OsStr>, prefixes: &[&str]) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if prefixes
            .iter()
            .any(|prefix| name.to_string_lossy().starts_with(prefix))
        {
            command.env_remove(name);
        }
    }
    command.env("CARGO_TERM_COLOR", "never");
    command
}

/// Cargo, without what `cargo test` says about the running package, which would cause rebuilds.
pub fn cargo() -> Command {
    without(env!("CARGO"), &["CARGO_PKG_", "CARGO_MANIFEST_"])
}

/// A program that runs [`cargo`], and sees none of the user's rockernel settings.
pub fn isolated(program: impl AsRef<OsStr>) -> Command {
    without(program, &["CARGO_PKG_", "CARGO_MANIFEST_", "ROCKERNEL_"])
}

/// Runs a command and returns what it printed.
///
/// # Errors
///
/// If it cannot start or does not succeed.
pub fn output(command: &mut Command) -> Outcome<String> {
    let output = command.output()?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{command:?} ended with {}:\n{stderr}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// Builds HIP C++ into a code object with plain clang, at `-O3` unless `flags` say otherwise.
///
/// The source can include the reference's `prelude.h` and `kernels.cu`.
///
/// # Errors
///
/// Ends the test as not run if one of LLVM's tools is missing, and fails it if the source does not build.
pub fn build_hip(source: &str, arch: &str, flags: &[&str]) -> Outcome<Vec<u8>> {
    llvm("ld.lld")?;
    if flags.contains(&"--gpu-bundle-output") {
        llvm("clang-offload-bundler")?;
    }
    let folder = tempfile::tempdir()?;
    let (input, object) = (folder.path().join("in.cu"), folder.path().join("out.hsaco"));
    std::fs::write(&input, source)?;
    output(
        llvm("clang")?
            .args(["-x", "hip", "--offload-device-only"])
            .args(["--no-gpu-bundle-output", "-nogpuinc", "-nogpulib"])
            .args(["-fdeclspec", "-std=c++17", "-O3"])
            .args(["-mcode-object-version=5", "-munsafe-fp-atomics"])
            .arg(format!("--offload-arch={arch}"))
            .arg("-I")
            .arg(reference())
            .args(flags)
            .arg(&input)
            .arg("-o")
            .arg(&object),
    )?;
    Ok(std::fs::read(object)?)
}

/// Disassembles a code object with `llvm-objdump`.
///
/// # Errors
///
/// Ends the test as not run if the tool is missing, and fails it if the tool refuses the object.
pub fn disassemble(code_object: &[u8]) -> Outcome<String> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, code_object)?;
    output(llvm("llvm-objdump")?.arg("-d").arg(file.path()))
}
