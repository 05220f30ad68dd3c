//! Why kernels did not build.

use std::path::{Path, PathBuf};

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("`rockernel_build::kernels()` works only in a build script: {0} is not set")]
    NotABuildScript(&'static str),

    #[error(transparent)]
    Toolchain(#[from] rockernel_toolchain::Error),

    #[error("{0}")]
    NoLlvm(&'static str),

    #[error("{variable} names `{name}`, which is no workaround. Unset it, or choose from: {known}")]
    UnknownWorkaround {
        variable: &'static str,
        name: String,
        known: String,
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

    /// A kernel does what no GPU, or not this one, can do. The text names the kernel and the remedy.
    #[error("{0}")]
    Kernel(String),

    #[error("the kernels do not link for {target}:\n{output}")]
    Link { target: String, output: String },

    #[error("LLVM failed while {doing}: {message}\nThis is a fault in rockernel: please report it")]
    Llvm { doing: String, message: String },
}

impl Error {
    /// Turns an I/O error into one that names `path`.
    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io {
            path: path.to_owned(),
            source,
        }
    }

    /// Turns LLVM's message into an error that says what LLVM was `doing`.
    pub(crate) fn llvm<M: ToString>(doing: &str) -> impl FnOnce(M) -> Self {
        move |message| Self::Llvm {
            doing: doing.to_owned(),
            message: message.to_string(),
        }
    }

    /// Fails the build script. Cargo shows what it printed.
    pub(crate) fn exit(&self) -> ! {
        eprintln!("error: {self}");
        // SAFETY: ends the process. `std::process::exit` would run LLVM's destructors under the feet of
        // threads that are still compiling.
        unsafe { libc::_exit(1) }
    }
}
