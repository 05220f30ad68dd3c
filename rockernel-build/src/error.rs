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

    #[error(
        "cargo does not say what it compiles for the host, so the kernels cannot be built from the same code:\n\n{0}"
    )]
    HostUnknown(String),

    #[error(
        "the host is built with {host}, but the GPU would get {gpu}. Choose that package with a `[patch]` table in \
         the workspace's Cargo.toml, and build with a lock file (`--locked`)"
    )]
    PackagesDiffer { host: String, gpu: String },

    #[error(
        "the package that is being installed cannot be found, so the kernels of `{0}` cannot get its features. \
         Download its source, and install that with `--path`"
    )]
    InstalledUnknown(String),

    #[error(
        "{} and {} build the kernels of `{package}` from different code, and either may be what is being installed. \
         Install one package at a time, or with `--path`",
        first.display(),
        second.display()
    )]
    InstalledDiffer {
        package: String,
        first: PathBuf,
        second: PathBuf,
    },

    #[error(
        "the feature `{feature}` is on for the host and does not compile for the GPU, and {} has other code without \
         it. Turn it off, or if both compute the same, add `host-only-features = [\"{feature}\"]` under \
         [{section}.metadata.rockernel] in {}",
        file.display(),
        manifest.display()
    )]
    FeatureLeftOff {
        feature: String,
        file: PathBuf,
        section: &'static str,
        manifest: PathBuf,
    },

    #[error(
        "{error}\n\nnote: the GPU has these features because the host has them: {features}. If one is the cause, list \
         it in `host-only-features` under [package.metadata.rockernel]"
    )]
    WithFeatures { error: Box<Error>, features: String },

    #[error(
        "the prebuilt kernels of `{package}` were built with {variable} set, and the host is not. Set it to the same \
         value, or mend the build from source: {error}"
    )]
    VariableDiffers {
        package: String,
        variable: String,
        error: Box<Error>,
    },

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

    /// Turns a problem with the manifest at `path` into an error.
    pub(crate) fn manifest(path: &Path) -> impl FnOnce(String) -> Self {
        move |problem| Self::Manifest {
            path: path.to_owned(),
            problem,
        }
    }

    /// The error for a kernel crate, in this folder, of which rustc makes no rlib.
    pub(crate) fn no_library(package: &Path) -> Self {
        Self::Manifest {
            path: package.join("Cargo.toml"),
            problem: "the crate gave no library for the GPU: add \"lib\" to its `crate-type`"
                .into(),
        }
    }

    /// Fails the build script. Cargo shows what it printed.
    pub(crate) fn exit(&self) -> ! {
        eprintln!("error: {self}");
        std::process::exit(1)
    }
}
