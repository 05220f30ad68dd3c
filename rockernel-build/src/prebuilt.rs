//! Kernels that a published crate ships, so that its users need neither rust-src nor a rustc whose LLVM we know.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rockernel_code_object::{Bundle, Target};
use rockernel_toolchain::{BUNDLE_FILE, ORIGIN_FILE, PREBUILT_FOLDER};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::package::Package;
use crate::rustc::Inputs;

/// What a bundle was built from. Published crates hold this, so every later release must read it.
#[derive(Deserialize, Serialize)]
struct Origin {
    features: BTreeSet<String>,
    /// The CRC-32 of each of the crate's own source files.
    sources: BTreeMap<PathBuf, u32>,
}

fn checksum(path: &Path) -> Option<u32> {
    Some(crc32fast::hash(&std::fs::read(path).ok()?))
}

/// Notes, beside the bundle that was just built, what it was built from.
pub(crate) fn record_origin(package: &Package, inputs: &Inputs) -> Result<()> {
    let source = |file: &PathBuf| {
        let relative = file.strip_prefix(&package.dir).ok()?;
        // Packaging rewrites the first two, and leaves out any package below this one.
        let is_cargos = ["Cargo.toml", "Cargo.lock"]
            .map(Path::new)
            .contains(&relative);
        let mut folders = file.ancestors().take_while(|folder| *folder != package.dir);
        let is_foreign = folders.any(|folder| folder.join("Cargo.toml").exists());
        let is_own = !is_cargos && !is_foreign && relative.to_str().is_some();
        Some((relative.to_owned(), checksum(file).filter(|_| is_own)?))
    };
    let origin = Origin {
        features: package.features.iter().cloned().collect(),
        sources: inputs.files.iter().filter_map(source).collect(),
    };
    let path = package.out_dir.join(ORIGIN_FILE);
    let text = toml::to_string(&origin).map_err(std::io::Error::other);
    text.and_then(|text| std::fs::write(&path, text))
        .map_err(Error::io(&path))
}

/// The shipped bundle, if there is one and it is what a build would give for `needed`.
pub(crate) fn find(package: &Package, needed: &[Target], inputs: &mut Inputs) -> Option<Vec<u8>> {
    let folder = package.dir.join(PREBUILT_FOLDER);
    if !folder.exists() {
        return None;
    }
    let found = read(package, &folder, needed, inputs);
    inputs.files.insert(folder);
    let name = &package.name;
    found
        .inspect_err(|reason| {
            println!(
                "cargo::warning=the prebuilt kernels of `{name}` {reason}, so they are built \
                 from source"
            )
        })
        .ok()
}

fn read(
    package: &Package,
    folder: &Path,
    needed: &[Target],
    inputs: &mut Inputs,
) -> std::result::Result<Vec<u8>, String> {
    let unreadable = |error: &dyn std::error::Error| {
        format!("cannot be read ({})", error.to_string().replace('\n', " "))
    };
    let origin =
        std::fs::read_to_string(folder.join(ORIGIN_FILE)).map_err(|error| unreadable(&error))?;
    let origin: Origin = toml::from_str(&origin).map_err(|error| unreadable(&error))?;
    if origin.features != package.features.iter().cloned().collect() {
        return Err(format!(
            "have the features {:?}",
            Vec::from_iter(origin.features)
        ));
    }
    for (file, sum) in &origin.sources {
        let path = package.dir.join(file);
        if checksum(&path) != Some(*sum) {
            return Err(format!(
                "are older than {} (`cargo rockernel build-kernels --ship` renews them)",
                file.display()
            ));
        }
        inputs.files.insert(path);
    }
    let bytes = std::fs::read(folder.join(BUNDLE_FILE)).map_err(|error| unreadable(&error))?;
    let bundle = Bundle::parse(&bytes).map_err(|error| unreadable(&error))?;
    let lacks = |target: &&Target| bundle.images.iter().all(|image| image.target != **target);
    match needed.iter().find(lacks) {
        Some(target) => Err(format!("have no code for {target}")),
        None => Ok(bytes),
    }
}
