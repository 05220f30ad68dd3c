//! AMD's HIP runtime from conda-forge, in the per-user cache.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// An installed release.
pub struct Hip {
    pub root: PathBuf,
    /// `libamdhip64`, with every link resolved.
    pub library: PathBuf,
}

impl Hip {
    pub fn install(version: &str) -> Result<Self> {
        let cache = rockernel_toolchain::cache_dir().context("set HOME or XDG_CACHE_HOME")?;
        let root = cache.join(format!("hip-{version}"));
        // Written last, so that a download that broke off is not taken for a release.
        let complete = root.join("complete");
        if !complete.exists() {
            eprintln!("Installing HIP {version} in {}", root.display());
            crate::conda::install(&format!("hip-runtime-amd={version}"), &root)
                .context("HIP comes from conda-forge: put micromamba on the PATH")?;
            fs::write(complete, "")?;
        }
        let library = root.join("lib/libamdhip64.so.6").canonicalize();
        let library =
            library.with_context(|| format!("remove {} and try again", root.display()))?;
        Ok(Self { root, library })
    }

    /// Makes `folder` a `HIP_PATH` that links this release. conda-forge's package has no headers,
    /// and `hip-runtime-sys` insists on one, so the system's stand in.
    pub fn prepare_linking(&self, folder: &Path) -> Result<()> {
        let headers = ["/usr/include", "/opt/rocm/include"]
            .into_iter()
            .find(|folder| Path::new(folder).join("hip/hip_runtime_api.h").exists())
            .context("`link-hip` needs HIP's header: install libamdhip64-dev")?;
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fs::create_dir_all(folder.join("lib"))?;
        symlink(headers, folder.join("include"))?;
        Ok(symlink(&self.library, folder.join("lib/libamdhip64.so"))?)
    }
}
