//! Why kernels did not build.

use std::path::{Path, PathBuf};

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("`rockernel_build::kernels()` works only in a build script: {0} is not set")]
    NotABuildScript(&'static str),

    #[error(transparent)]
    Toolchain(#[from] rockernel_toolchain::Error),

    #[error(transparent)]
    Compiler(#[from] rockernel_compiler::Error),

    #[error("{variable}: {source}")]
    Setting {
        variable: &'static str,
        source: rockernel_compiler::Error,
    },

    #[error(transparent)]
    Format(#[from] rockernel_code_object::Error),

    #[error("{}: {source}", path.display())]
    Io {
        path: PathBuf,
        source: std::io::Error,
    },

    #[error("{}: {problem}", path.display())]
    Manifest { path: PathBuf, problem: String },

    #[error("the kernels of `{package}` do not compile for {triple}:\n\n{diagnostics}{hint}")]
    Rustc {
        package: String,
        triple: &'static str,
        diagnostics: String,
        hint: &'static str,
    },

    #[error(
        "`{0}` has one type on AMD and another on NVIDIA: remove the `cfg` that makes them differ"
    )]
    VendorsDiffer(String),

    #[error("the kernels do not link for {target}:\n{output}")]
    Link { target: String, output: String },
}

impl Error {
    /// Turns an I/O error into one that names `path`.
    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io {
            path: path.to_owned(),
            source,
        }
    }

    /// Fails the build script. Cargo shows what it printed.
    pub(crate) fn exit(&self) -> ! {
        eprintln!("error: {self}");
        std::process::exit(1)
    }
}
