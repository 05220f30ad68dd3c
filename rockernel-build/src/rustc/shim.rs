//! The package that the inner cargo builds: an empty library that depends on the kernel crate.
//!
//! Building the kernel crate itself would write to its workspace, which may be a read-only registry
//! folder, and would obey its profiles. The shim is a workspace of its own, with a copy of the outer lock
//! file and `[patch]` table, so that the GPU gets the same dependencies as the host.

use std::fs::File;
use std::path::{Path, PathBuf};

use toml::{Table, Value, toml};

use super::Inputs;
use crate::error::{Error, Result};
use crate::package::{Package, read_toml};

/// A profile of our own, which the user's cargo configuration does not touch.
pub(super) const PROFILE: &str = "rockernel";

pub(super) struct Shim {
    pub dir: PathBuf,
    /// Keeps a dev and a release build of one crate from using the folder at once.
    _lock: File,
}

impl Shim {
    pub(super) fn write(package: &Package, root: &Path, inputs: &mut Inputs) -> Result<Self> {
        let name = format!("{}-gpu-{:08x}", package.name, package.id());
        let shim = Self::open(root.join(&name))?;
        let dir = &shim.dir;

        let mut manifest = manifest(package, &name);
        if let Some(workspace) = &package.workspace {
            let (outer_manifest, outer_lock) =
                (workspace.join("Cargo.toml"), workspace.join("Cargo.lock"));
            let lock = read_toml(&outer_lock)?;
            manifest.extend(patches(&read_toml(&outer_manifest)?, workspace));
            manifest["profile"][PROFILE]["package"] = remapped(&lock, workspace).into();
            // Cargo adds to its copy what only the GPU needs, so the copy is replaced only on a change.
            if update(&dir.join("outer.lock"), &lock.to_string())? {
                update(&dir.join("Cargo.lock"), &lock.to_string())?;
            }
            inputs.files.extend([outer_manifest, outer_lock]);
        }
        if let Some(patches) = package.unpublished() {
            manifest.insert("patch".to_owned(), patches.into());
        }
        update(&dir.join("Cargo.toml"), &manifest.to_string())?;
        update(&dir.join("lib.rs"), "#![no_std]\n")?;
        Ok(shim)
    }

    /// Waits until no other build uses the folder.
    pub(super) fn open(dir: PathBuf) -> Result<Self> {
        std::fs::create_dir_all(&dir).map_err(Error::io(&dir))?;
        let lock = dir.join("in-use");
        let _lock = File::create(&lock)
            .and_then(|file| file.lock().map(|()| file))
            .map_err(Error::io(&lock))?;
        Ok(Self { dir, _lock })
    }
}

fn manifest(package: &Package, name: &str) -> Table {
    let (kernels, path, features) = (
        package.name.clone(),
        package.dir.display().to_string(),
        package.features.clone(),
    );
    toml! {
        cargo-features = ["profile-rustflags"]

        [package]
        name = name
        edition = "2024"

        [lib]
        path = "lib.rs"

        [dependencies.kernels]
        package = kernels
        path = path
        default-features = false
        features = features

        [workspace]

        [profile.rockernel]
        inherits = "release"
        opt-level = 3
        // Nothing is linked, but rlibs then hold bitcode and no machine code.
        lto = "fat"
        codegen-units = 1
        panic = "abort"
        debug = "line-tables-only"
        debug-assertions = false
        overflow-checks = false
        incremental = false
        strip = false
        package = {}
    }
}

/// The outer `[patch]` table, with its paths made absolute.
fn patches(outer: &Table, workspace: &Path) -> Option<(String, Value)> {
    let mut patches = outer.get("patch")?.clone();
    let sources = patches
        .as_table_mut()?
        .iter_mut()
        .filter_map(|(_, source)| source.as_table_mut());
    for (_, patch) in sources.flatten() {
        if let Some(Value::String(path)) = patch.get_mut("path") {
            *path = workspace.join(&*path).display().to_string();
        }
    }
    Some(("patch".to_owned(), patches))
}

/// Profile overrides that make the paths in panics and diagnostics relative to the outer workspace, as
/// they are on the host. As a flag for all crates, it would rebuild `core` for each workspace.
fn remapped(lock: &Table, workspace: &Path) -> Table {
    let flag = format!("--remap-path-prefix={}=", workspace.display());
    let packages = lock
        .get("package")
        .and_then(Value::as_array)
        .into_iter()
        .flatten();
    let local = packages.filter(|package| package.get("source").is_none());
    let overrides = local.filter_map(|package| {
        let spec = format!(
            "{}@{}",
            package.get("name")?.as_str()?,
            package.get("version")?.as_str()?
        );
        let flag = flag.clone();
        Some((spec, toml! { rustflags = [flag] }.into()))
    });
    overrides.collect()
}

/// Writes a file unless it already has this text, so that cargo sees no change. Says whether it wrote.
fn update(path: &Path, text: &str) -> Result<bool> {
    if std::fs::read_to_string(path).is_ok_and(|old| old == text) {
        return Ok(false);
    }
    std::fs::write(path, text).map_err(Error::io(path))?;
    Ok(true)
}
