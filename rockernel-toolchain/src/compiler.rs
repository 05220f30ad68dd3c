//! The active rustc.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

use rockernel_settings::internal::LLVM_LIBRARY;

use crate::{Error, Result};

/// The major versions of LLVM that the compiler works on.
pub const LLVM_MAJORS: RangeInclusive<u32> = 22..=23;

/// The newest release of Rust that is known to build kernels. Errors recommend it.
pub const NEWEST_RUST: &str = "1.100.0";

/// A rustc that can build kernels.
#[derive(Clone, Debug)]
pub struct Compiler {
    /// Its version, such as `1.95.0` or `1.97.0-nightly`.
    pub release: String,
    /// The commit that it was built from.
    pub commit: String,
    /// The version of its LLVM.
    pub llvm: String,
    /// The target that it runs on.
    pub host: String,
    /// Where it is installed.
    pub sysroot: PathBuf,
}

impl Compiler {
    /// The compiler that cargo uses here: `RUSTC`, else `rustc`.
    ///
    /// # Errors
    ///
    /// If it does not run, or is built on an LLVM that rockernel does not support.
    pub fn active() -> Result<Self> {
        let rustc =
            PathBuf::from(std::env::var_os("RUSTC").unwrap_or_else(|| OsString::from("rustc")));
        // Every rebuild of a kernel waits for both answers, so rustc is asked both at once.
        let (version, sysroot) = std::thread::scope(|scope| {
            let sysroot = scope.spawn(|| ask(&rustc, "--print=sysroot"));
            (ask(&rustc, "-vV"), sysroot.join())
        });
        let sysroot = sysroot.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Self::from_version(&version?, sysroot.trim().into())
    }

    fn from_version(version: &str, sysroot: PathBuf) -> Result<Self> {
        let field = |name: &str| {
            let value = version
                .lines()
                .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
            value.unwrap_or("unknown").to_owned()
        };
        let (release, llvm) = (field("release"), field("LLVM version"));
        let major = llvm.split('.').next().and_then(|major| major.parse().ok());
        if !major.is_some_and(|major| LLVM_MAJORS.contains(&major)) {
            return Err(Error::UnsupportedLlvm { release, llvm });
        }
        Ok(Self {
            release,
            commit: field("commit-hash"),
            llvm,
            host: field("host"),
            sysroot,
        })
    }

    /// Whether it takes unstable flags without `RUSTC_BOOTSTRAP`.
    pub fn is_nightly(&self) -> bool {
        self.release.ends_with("-nightly") || self.release.ends_with("-dev")
    }

    /// A name that no other compiler has, fit for a folder.
    pub fn id(&self) -> String {
        format!("{}-{:.9}", self.release, self.commit)
    }

    /// The folder in a target directory for the GPU's builds with this compiler.
    ///
    /// It is not the target directory itself, whose lock the outer cargo holds. It is not OUT_DIR either, so that all
    /// crates, profiles and commands share one build of `core` and one cache.
    pub fn work_dir(&self, target_dir: &Path) -> PathBuf {
        target_dir.join("rockernel").join(self.id())
    }

    /// The file that a kernel crate's build script writes each time that it builds, to say where it is.
    ///
    /// It holds the script's path, a zero byte, and the crate's folder.
    pub fn script_record(&self, target_dir: &Path, package: &str) -> PathBuf {
        self.work_dir(target_dir).join("scripts").join(package)
    }

    /// The toolchain's own libLLVM, unless a test has chosen another.
    ///
    /// # Errors
    ///
    /// If the toolchain has none.
    pub fn llvm_library(&self) -> Result<PathBuf> {
        if let Some(chosen) = std::env::var_os(LLVM_LIBRARY).filter(|path| !path.is_empty()) {
            return Ok(chosen.into());
        }
        let folder = self.sysroot.join("lib");
        let mut files = folder.read_dir().into_iter().flatten().flatten();
        // The file beside it whose name ends in `.so` is only a script for the linker.
        let library = files.find(|file| {
            file.file_name()
                .as_encoded_bytes()
                .starts_with(b"libLLVM.so.")
        });
        library.map(|file| file.path()).ok_or(Error::NoLlvm(folder))
    }

    /// The toolchain's own `ld.lld`.
    ///
    /// # Errors
    ///
    /// If the toolchain has none.
    pub fn linker(&self) -> Result<PathBuf> {
        let linker = self
            .sysroot
            .join("lib/rustlib")
            .join(&self.host)
            .join("bin/gcc-ld/ld.lld");
        if linker.is_file() {
            Ok(linker)
        } else {
            Err(Error::NoLinker(linker))
        }
    }
}

fn ask(rustc: &Path, question: &str) -> Result<String> {
    let failure = |reason: String| Error::NoCompiler {
        rustc: rustc.to_owned(),
        reason,
    };
    let output = Command::new(rustc)
        .arg(question)
        .output()
        .map_err(|error| failure(error.to_string()))?;
    if !output.status.success() {
        return Err(failure(
            String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        ));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compiler(release: &str, llvm: &str) -> Result<Compiler> {
        let version =
            format!("rustc\ncommit-hash: 0123456789ab\nrelease: {release}\nLLVM version: {llvm}\n");
        Compiler::from_version(&version, PathBuf::new())
    }

    #[test]
    fn another_llvm_is_refused_with_the_remedy() {
        for (release, llvm) in [("1.90.0", "20.1.8"), ("1.104.0", "24.1.0")] {
            let message = compiler(release, llvm).unwrap_err().to_string();
            let names_it = message.contains(&format!("LLVM {llvm}"));
            assert!(
                names_it && message.contains("rustup override set 1.100.0"),
                "{message}"
            );
        }
    }

    #[test]
    fn only_a_nightly_goes_without_bootstrap() -> Result<()> {
        assert!(compiler("1.97.0-nightly", "22.1.4")?.is_nightly());
        assert!(!compiler("1.96.0-beta.3", "22.1.4")?.is_nightly());
        assert!(!compiler("1.95.0", "22.1.2")?.is_nightly());
        Ok(())
    }
}
