//! Everything that the kernels were built from, so that a change to any of it rebuilds them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Message;
use crate::graph::Closure;
use crate::variables;

#[derive(Default)]
pub(crate) struct Inputs {
    pub files: BTreeSet<PathBuf>,
    pub variables: BTreeSet<String>,
    /// Those of the variables that the crates or their build scripts read, as opposed to our settings.
    pub read_by_code: BTreeSet<String>,
    /// The packages that each vendor's code is made of.
    pub closures: Vec<Closure>,
    /// The folder of the outer workspace, unless the build was skipped.
    pub workspace: Option<PathBuf>,
    /// What the user is to be told, in one line each.
    pub warnings: BTreeSet<String>,
}

impl Inputs {
    /// Reads and tracks an environment variable. An empty one counts as unset.
    pub(crate) fn setting(&mut self, name: &str) -> Option<String> {
        self.variables.insert(name.to_owned());
        let value = std::env::var_os(name)?.to_string_lossy().into_owned();
        (!value.is_empty()).then_some(value)
    }

    pub(crate) fn warn(&mut self, warning: String) {
        self.warnings.insert(warning);
    }

    /// Tracks those of the files that exist. Cargo would rebuild every time for one that does not.
    pub(crate) fn watch_existing<'a>(&mut self, files: impl IntoIterator<Item = &'a PathBuf>) {
        self.files
            .extend(files.into_iter().filter(|file| file.exists()).cloned());
    }

    /// Adds the inputs of each package of the inner build, those that only the GPU uses included.
    /// What is under `generated` is made by that build, and what is under `sysroot` never changes.
    pub(super) fn track(&mut self, messages: &[Message], generated: &Path, sysroot: &Path) {
        for message in messages {
            let mut same = messages
                .iter()
                .filter(|other| other.package_id == message.package_id);
            let Some(package) = same.find_map(|other| other.manifest_path.as_deref()?.parent())
            else {
                continue;
            };
            let mut found = Self::default();
            found.files.extend(message.manifest_path.clone());
            let dep_infos = message
                .filenames
                .iter()
                .filter_map(|file| dep_info_of(file));
            for dep_info in BTreeSet::from_iter(dep_infos) {
                found.read_dep_info(&std::fs::read_to_string(dep_info).unwrap_or_default());
            }
            if let Some(out_dir) = &message.out_dir {
                found.read_script_output(&script_output(out_dir), package);
            }

            // A package from a registry or from git never changes, but it can read files from elsewhere.
            let is_local = message.package_id.starts_with("path+");
            for file in found.files {
                // A file that the package may come to have is watched through its folder, unless we write there too.
                let folders = file.ancestors().skip(1);
                let folders = folders.take_while(|folder| {
                    folder.starts_with(package) && !generated.starts_with(folder)
                });
                if let Some(path) = [file.as_path()]
                    .into_iter()
                    .chain(folders)
                    .find(|path| path.exists())
                    && path.is_absolute()
                    && (is_local || !path.starts_with(package))
                    && !path.starts_with(generated)
                    && !path.starts_with(sysroot)
                {
                    self.files.insert(path.to_owned());
                }
            }
            for name in found.variables {
                if variables::describes_package(&name)
                    || variables::OF_TOOLCHAIN.contains(&name.as_str())
                {
                    continue;
                }
                // rustc gets the user's value of such a variable, but this script has cargo's and cannot record it.
                if !variables::OF_SCRIPT.contains(&name.as_str()) {
                    self.read_by_code.insert(name.clone());
                }
                self.variables.insert(name);
            }
        }
    }

    /// rustc lists each file as a rule of its own, `FILE:`, and each `env!` as a comment.
    fn read_dep_info(&mut self, text: &str) {
        for line in text.lines() {
            if let Some(variable) = line.strip_prefix("# env-dep:") {
                self.variables
                    .extend(variable.split('=').next().map(String::from));
            } else if let Some(file) = line.strip_suffix(':') {
                self.files.insert(file.replace("\\ ", " ").into());
            }
        }
    }

    /// A build script that names no input depends on its whole package.
    fn read_script_output(&mut self, text: &str, package: &Path) {
        let mut named = false;
        for directive in text.lines().filter_map(|line| line.strip_prefix("cargo:")) {
            match directive.trim_start_matches(':').split_once('=') {
                Some(("rerun-if-changed", file)) => self.files.insert(package.join(file)),
                Some(("rerun-if-env-changed", name)) => self.variables.insert(name.to_owned()),
                _ => continue,
            };
            named = true;
        }
        if !named {
            let entries = package
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path());
            let is_output =
                |path: &Path| path.join("CACHEDIR.TAG").exists() || path.ends_with(".git");
            self.files.extend(entries.filter(|path| !is_output(path)));
        }
    }
}

/// The dep-info file of the rustc run that made `artifact`: `NAME-HASH.d` for `libNAME-HASH.rlib`.
fn dep_info_of(artifact: &Path) -> Option<PathBuf> {
    let stem = artifact.file_stem()?.to_str()?;
    match stem.strip_prefix("lib") {
        Some(name) => Some(artifact.with_file_name(format!("{name}.d"))),
        // A build script is reported by a link without the hash, in a folder of its own.
        None if stem.starts_with("build") => {
            let files = artifact
                .parent()?
                .read_dir()
                .ok()?
                .flatten()
                .map(|entry| entry.path());
            files
                .into_iter()
                .find(|file| file.extension().is_some_and(|extension| extension == "d"))
        }
        None => None,
    }
}

/// What a build script printed, which cargo keeps beside its OUT_DIR.
fn script_output(out_dir: &Path) -> String {
    let places = ["output", "run/stdout"].map(|name| out_dir.with_file_name(name));
    places
        .iter()
        .find_map(|path| std::fs::read_to_string(path).ok())
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dep_info_gives_files_with_spaces_and_variables() {
        let mut inputs = Inputs::default();
        inputs.read_dep_info(
            "/t/k.d: /a\\ b/lib.rs\n\n/a\\ b/lib.rs:\n\n# env-dep:GAIN=a=b:\n# env-dep:UNSET\n",
        );
        assert_eq!(Vec::from_iter(inputs.files), [Path::new("/a b/lib.rs")]);
        assert_eq!(Vec::from_iter(inputs.variables), ["GAIN", "UNSET"]);
    }

    #[test]
    fn a_build_script_names_inputs_in_either_syntax() {
        let mut inputs = Inputs::default();
        let output = "cargo:rerun-if-changed=table.csv\ncargo::rerun-if-env-changed=MODE\nnoise\n";
        inputs.read_script_output(output, Path::new("/p"));
        assert_eq!(Vec::from_iter(inputs.files), [Path::new("/p/table.csv")]);
        assert_eq!(Vec::from_iter(inputs.variables), ["MODE"]);
    }
}
