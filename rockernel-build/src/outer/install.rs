//! Turns `cargo install`, which cannot show its units, into a `cargo build` of the same package.

use std::path::{Path, PathBuf};

use super::cargo::Cargo;
use super::request::Request;
use crate::package::Package;

/// The builds of which one compiles the same as this installation, the likeliest first.
pub(super) fn as_builds(cargo: &Cargo, package: &Package) -> Vec<Cargo> {
    let request = &cargo.request;
    if let Some(path) = &request.installed_from {
        // With `--path`, cargo reads its configuration from there.
        let folder = cargo.folder.join(path);
        let mut build = build(cargo, &folder, None);
        build.folder = folder;
        return vec![build];
    }

    let mut builds = Vec::new();
    if let Some(checkout) = git_checkout(&package.dir) {
        let names = request.installed.iter();
        builds.extend(names.map(|name| build(cargo, checkout, Some(name))));
        builds.push(build(cargo, checkout, None));
    }
    for name in &request.installed {
        let folders = unpacked_beside(&package.dir, name);
        builds.extend(folders.iter().map(|folder| build(cargo, folder, None)));
    }
    // Otherwise it reads only the configuration in its home.
    for build in &mut builds {
        if let Some(manifest) = &build.request.manifest {
            build.folder = Path::new(manifest).with_file_name("");
        }
    }
    builds
}

fn build(cargo: &Cargo, folder: &Path, member: Option<&String>) -> Cargo {
    let request = &cargo.request;
    let mut choices = request.choices.clone();
    choices.extend(member.map(|name| format!("--package={name}").into()));
    cargo.with(Request {
        subcommand: "build".to_owned(),
        choices,
        profile: request.profile.clone().or(Some("release".to_owned())),
        manifest: Some(folder.join("Cargo.toml").into()),
        ..request.clone()
    })
}

/// The top of the repository, if cargo has checked this folder out.
fn git_checkout(dir: &Path) -> Option<&Path> {
    dir.ancestors()
        .find(|folder| folder.join(".cargo-ok").exists() && folder.join(".git").exists())
}

/// The versions of a package that cargo has unpacked from the same registry as `dir`, the newest first.
fn unpacked_beside(dir: &Path, wanted: &str) -> Vec<PathBuf> {
    let (name, requirement) = wanted.split_once('@').unwrap_or((wanted, ""));
    let entries = dir.with_file_name("").read_dir().into_iter().flatten();
    let mut found = Vec::new();
    for entry in entries.flatten() {
        let folder = entry.file_name().to_string_lossy().into_owned();
        if let Some(version) = folder.strip_prefix(&format!("{name}-"))
            && version.starts_with(|first: char| first.is_ascii_digit())
        {
            let is_exact = version == requirement.trim_start_matches('=');
            let numbers = version.split('.').map(|number| number.parse::<u64>().ok());
            found.push((is_exact, Vec::from_iter(numbers), entry.path()));
        }
    }
    found.sort();
    found.into_iter().rev().map(|(_, _, path)| path).collect()
}
