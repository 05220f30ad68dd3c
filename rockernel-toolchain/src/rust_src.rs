//! The source of the standard library, which must be that of exactly the active compiler.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Compiler, Error, Result, cache_dir};

/// Where a toolchain, or conda-forge's package, keeps the source.
const LIBRARY: &str = "lib/rustlib/src/rust/library";

/// Where the source is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RustSrc {
    /// In the toolchain, where cargo looks by itself.
    Sysroot,
    /// In the per-user cache, at this `library` folder.
    Cached(PathBuf),
}

impl RustSrc {
    /// Finds the source.
    ///
    /// # Errors
    ///
    /// If neither the toolchain nor the cache has it.
    pub fn find(compiler: &Compiler) -> Result<Self> {
        Self::locate(compiler).ok_or_else(|| missing(compiler, &[]))
    }

    /// Finds the source, or installs it: with rustup, else from conda-forge with micromamba.
    ///
    /// # Errors
    ///
    /// If neither can supply it.
    pub fn install(compiler: &Compiler) -> Result<Self> {
        if let Some(found) = Self::locate(compiler) {
            return Ok(found);
        }
        eprintln!(
            "rockernel: installing rust-src for rustc {}",
            compiler.release
        );
        let mut attempts = Vec::new();
        for source in [from_rustup, from_conda_forge] {
            match (source(compiler), Self::locate(compiler)) {
                (_, Some(found)) => return Ok(found),
                (Err(reason), None) => attempts.push(reason),
                (Ok(()), None) => attempts.push("what was installed holds no `core`".to_owned()),
            }
        }
        Err(missing(compiler, &attempts))
    }

    /// The folder that holds `core` and `alloc`.
    pub fn library(&self, compiler: &Compiler) -> PathBuf {
        match self {
            Self::Sysroot => compiler.sysroot.join(LIBRARY),
            Self::Cached(library) => library.clone(),
        }
    }

    /// Makes a cargo command, which has its subcommand already, build `core` and `alloc` from this source.
    pub fn enable_build_std(&self, compiler: &Compiler, cargo: &mut Command) {
        if compiler.is_nightly() {
            cargo.env_remove("RUSTC_BOOTSTRAP");
        } else {
            cargo.env("RUSTC_BOOTSTRAP", "1");
        }
        if let Self::Cached(library) = self {
            cargo.env("__CARGO_TESTS_ONLY_SRC_ROOT", library);
        }
        cargo.args([
            "-Zbuild-std=core,alloc",
            "-Zbuild-std-features=compiler-builtins-mem",
        ]);
    }

    fn locate(compiler: &Compiler) -> Option<Self> {
        let has_core = |root: &Path| root.join(LIBRARY).join("core/src/lib.rs").is_file();
        if has_core(&compiler.sysroot) {
            return Some(Self::Sysroot);
        }
        cached(compiler)
            .filter(|root| has_core(root))
            .map(|root| Self::Cached(root.join(LIBRARY)))
    }
}

fn cached(compiler: &Compiler) -> Option<PathBuf> {
    Some(cache_dir()?.join(format!("rust-src-{}", compiler.release)))
}

/// The arguments that make rustup add the source to this compiler's toolchain.
fn rustup_arguments(compiler: &Compiler) -> Vec<String> {
    let toolchain = compiler
        .sysroot
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    ["component", "add", "rust-src", "--toolchain", &toolchain]
        .map(String::from)
        .into()
}

fn missing(compiler: &Compiler, attempts: &[String]) -> Error {
    Error::NoRustSrc {
        release: compiler.release.clone(),
        rustup: format!("rustup {}", rustup_arguments(compiler).join(" ")),
        attempts: attempts
            .iter()
            .map(|attempt| format!("\n  tried: {attempt}"))
            .collect(),
    }
}

fn from_rustup(compiler: &Compiler) -> std::result::Result<(), String> {
    run(Command::new("rustup").args(rustup_arguments(compiler)))
}

/// Installs beside the final folder and then renames, so that a download that breaks off, or two at
/// once, never leave half a library there.
fn from_conda_forge(compiler: &Compiler) -> std::result::Result<(), String> {
    if compiler.release.contains('-') {
        return Err("conda-forge, which has the source of stable releases only".to_owned());
    }
    let root =
        cached(compiler).ok_or("the per-user cache, but neither HOME nor XDG_CACHE_HOME is set")?;
    let partial = root.with_added_extension(format!("partial-{}", std::process::id()));
    let mut create = Command::new("micromamba");
    create.args([
        "create",
        "--yes",
        "--quiet",
        "--no-deps",
        "--channel",
        "conda-forge",
        "--prefix",
    ]);
    let installed = run(create
        .arg(&partial)
        .arg(format!("rust-src={}", compiler.release)))
    .and_then(|()| {
        std::fs::rename(&partial, &root).map_err(|error| format!("{}: {error}", root.display()))
    });
    // After the rename there is nothing to remove.
    let _ = std::fs::remove_dir_all(&partial);
    installed
}

fn run(command: &mut Command) -> std::result::Result<(), String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command
        .stdin(Stdio::null())
        .output()
        .map_err(|error| format!("{program}: {error}"))?;
    if output.status.success() {
        return Ok(());
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let reason = stderr
        .lines()
        .find(|line| line.contains("error"))
        .or(stderr.lines().next_back());
    Err(format!("{program}: {}", reason.unwrap_or("failed").trim()))
}
