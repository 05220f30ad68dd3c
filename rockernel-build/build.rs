//! Tells the crate which code its cached results come from.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// The sources that a result depends on, other than the kernels' own. A published crate has none of them beside it,
/// but then its version says all, since each is pinned to that.
const SOURCES: [&str; 4] = [
    "../rockernel-build/src",
    "../rockernel-code-object/src",
    "../rockernel-compiler/src",
    "../rockernel-device/src",
];

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(rockernel_gpu_build)");
    if std::env::var_os("CARGO_CFG_ROCKERNEL_GPU_BUILD").is_some() {
        return Ok(());
    }
    let mut hasher = DefaultHasher::new();
    for folder in SOURCES
        .map(Path::new)
        .into_iter()
        .filter(|folder| folder.exists())
    {
        println!("cargo::rerun-if-changed={}", folder.display());
        hash_files(folder, &mut hasher)?;
    }
    println!("cargo::rustc-env=SOURCES_DIGEST={:016x}", hasher.finish());
    Ok(())
}

fn hash_files(folder: &Path, hasher: &mut DefaultHasher) -> std::io::Result<()> {
    let entries = folder.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        if path.is_dir() {
            hash_files(&path, hasher)?;
        } else if path.is_file() {
            std::fs::read(&path)?.hash(hasher);
        }
    }
    Ok(())
}
