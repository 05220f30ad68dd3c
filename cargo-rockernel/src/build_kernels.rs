//! `build-kernels`: builds each kernel crate, and unpacks its bundle.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::Package;
use rockernel_code_object::{Bundle, Image};
use rockernel_toolchain::{BUNDLE_FILE, ORIGIN_FILE, PREBUILT_FOLDER, archs};

use crate::kernel_crate::{self, Selection};
use crate::resources;

/// The options of `build-kernels`.
#[derive(Debug, clap::Args)]
pub struct BuildKernels {
    #[command(flatten)]
    selection: Selection,

    /// Where to write each crate's folder [default: target/kernels]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,

    /// Also put the bundle in the crate's prebuilt/ folder, so that its package needs no rust-src
    #[arg(long, conflicts_with = "profile")]
    ship: bool,

    /// Print the resources as JSON
    #[arg(long)]
    json: bool,
}

impl BuildKernels {
    pub(crate) fn run(self) -> Result<()> {
        let compiler = kernel_crate::set_up_project()?;
        let metadata = kernel_crate::metadata()?;
        let packages = self.selection.packages(&metadata)?;
        eprintln!(
            "Building with rustc {} (LLVM {}) and {}",
            compiler.release,
            compiler.llvm,
            compiler.linker()?.display()
        );
        let out_dir = self
            .out_dir
            .unwrap_or_else(|| metadata.target_directory.join("kernels").into());
        let mut all_rows = Vec::new();
        for package in packages {
            let mut build =
                self.selection
                    .build(&compiler, &metadata, package, &archs::release())?;
            build.is_alone = self.ship;
            let built = build.run()?;
            let bytes = crate::read(&built.folder.join(BUNDLE_FILE))?;
            let bundle = Bundle::parse(&bytes)?;
            let folder = out_dir.join(package.name.as_str());
            unpack(&bundle, &folder)
                .with_context(|| format!("cannot write to {}", folder.display()))?;
            let rows = resources::rows(&bundle)?;
            if !self.json {
                crate::print(resources::table(&rows))?;
            }
            if rows.is_empty() {
                eprintln!("warning: `{}` has no `#[kernel]`", package.name);
            }
            let files = match bundle.images.len() {
                1 => "1 file".to_owned(),
                count => format!("{count} files"),
            };
            eprintln!("{:>12} {files} to {}", "Wrote", folder.display());
            if self.ship {
                ship(package, &built.folder)?;
                warn_if_narrow(package, &bundle);
            }
            all_rows.extend(rows);
        }
        if self.json {
            crate::print_json(&all_rows)
        } else {
            Ok(())
        }
    }
}

fn ship(package: &Package, built: &Path) -> Result<()> {
    let folder = package
        .manifest_path
        .with_file_name(PREBUILT_FOLDER)
        .into_std_path_buf();
    let copy = |file| std::fs::copy(built.join(file), folder.join(file)).map(drop);
    std::fs::create_dir_all(&folder)
        .and_then(|()| [BUNDLE_FILE, ORIGIN_FILE].into_iter().try_for_each(copy))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    eprintln!("{:>12} the bundle to {}", "Wrote", folder.display());
    Ok(())
}

/// Where a crate names no archs, its users' builds want the emulator's, whatever GPU they have.
fn warn_if_narrow(package: &Package, bundle: &Bundle<'_>) {
    let wanted = archs::EMULATED[0];
    let has = |image: &Image<'_>| image.target.to_string() == wanted;
    if package.metadata["rockernel"]["archs"].is_null() && !bundle.images.iter().any(has) {
        eprintln!(
            "warning: the bundle lacks {wanted}, so it serves only users who set ROCKERNEL_ARCHS; \
             add that arch, or name the crate's `archs` in its manifest"
        );
    }
}

/// Writes each image to a file, and removes those of earlier builds, which would be stale.
fn unpack(bundle: &Bundle<'_>, folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    for file in folder.read_dir()? {
        let path = file?.path();
        if path
            .extension()
            .is_some_and(|extension| extension == "hsaco" || extension == "ptx")
        {
            std::fs::remove_file(path)?;
        }
    }
    bundle.images.iter().try_for_each(|image| {
        let extension = if image.target.amd().is_some() {
            "hsaco"
        } else {
            "ptx"
        };
        std::fs::write(
            folder.join(format!("{}.{extension}", image.target)),
            image.bytes,
        )
    })
}
