//! `new`: a project that runs, and has a kernel test.

mod source;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use rockernel_toolchain::{Compiler, NEWEST_RUST};

use self::source::Source;

/// Each file of a project, with its template.
const FILES: [(&str, &str); 8] = [
    (".gitignore", "/target\n"),
    (
        "rust-toolchain.toml",
        include_str!("template/rust-toolchain.toml.in"),
    ),
    ("Cargo.toml", include_str!("template/application.toml.in")),
    ("src/main.rs", include_str!("template/main.rs.in")),
    ("tests/kernels.rs", include_str!("template/test.rs.in")),
    (
        "kernels/Cargo.toml",
        include_str!("template/kernels.toml.in"),
    ),
    (
        "kernels/build.rs",
        "fn main() {\n    rockernel_build::kernels();\n}\n",
    ),
    ("kernels/src/lib.rs", include_str!("template/lib.rs.in")),
];

/// Names that cargo refuses for a program, or that the project needs for something else.
const TAKEN: [&str; 8] = [
    "kernels",
    "rockernel",
    "rockernel-build",
    "test",
    "build",
    "deps",
    "examples",
    "incremental",
];

/// The options of `new`.
#[derive(Debug, clap::Args)]
pub struct New {
    /// The folder to create, whose last part names the package
    #[arg(value_name = "NAME")]
    path: PathBuf,
}

impl New {
    pub(crate) fn run(self) -> Result<()> {
        let (path, shown) = (&self.path, self.path.display());
        let name = package_name(path)?;
        let is_empty = path
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_none());
        ensure!(
            is_empty || !path.exists(),
            "`{shown}` exists already: choose another name, or remove it"
        );

        let source = Source::of_this_tool();
        let release = rust_release();
        for (file, template) in FILES {
            let text = template
                .replace("@name@", name)
                .replace("@rust@", &release)
                .replace("@rockernel@", &source.dependency("rockernel"))
                .replace("@rockernel-build@", &source.dependency("rockernel-build"));
            let file = path.join(file);
            let created = file.parent().map_or(Ok(()), std::fs::create_dir_all);
            created
                .and_then(|()| std::fs::write(&file, text))
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        eprintln!(
            "{:>12} `{name}`, with its kernels in {}",
            "Created",
            path.join("kernels/src/lib.rs").display()
        );

        // In the new folder and without rustup's choice for this one, so that the pinned toolchain is set up.
        let mut setup = Command::new(std::env::current_exe()?);
        setup.args(["rockernel", "setup"]).current_dir(path);
        setup
            .env_remove("RUSTUP_TOOLCHAIN")
            .env_remove("RUSTUP_TOOLCHAIN_SOURCE");
        crate::run(&mut setup).with_context(|| {
            format!(
                "`{shown}` is there, but cannot build yet: mend the above, and run \
                 `cargo rockernel setup` in it"
            )
        })?;
        eprintln!("Next: cd {shown} && cargo run && cargo test");
        Ok(())
    }
}

/// The release to pin: the active one if it is stable and can build kernels, else the newest that can.
fn rust_release() -> String {
    match Compiler::active() {
        Ok(compiler) if !compiler.release.contains('-') => compiler.release,
        _ => NEWEST_RUST.to_owned(),
    }
}

fn package_name(path: &Path) -> Result<&str> {
    let name = path
        .file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default();
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) || !name.chars().all(is_allowed)
    {
        bail!(
            "`{}` cannot name a package: start with a letter, and use only ASCII letters, digits, `-` and `_`",
            path.display()
        );
    }
    ensure!(
        !TAKEN.contains(&name),
        "the name `{name}` is taken by cargo or by the project's other crates: choose another"
    );
    Ok(name)
}
