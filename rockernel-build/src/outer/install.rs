//! Turns `cargo install`, which cannot show its units, into a `cargo build` of the same package.

use std::path::{Path, PathBuf};

use super::cargo::Cargo;
use super::request::Request;
use crate::graph::decode;
use crate::package::{Package, read_toml};

/// For each package that may be the one being installed, the builds that may stand for it, the likeliest first.
pub(super) fn as_builds(cargo: &Cargo, package: &Package) -> Vec<Vec<Cargo>> {
    let request = &cargo.request;
    // With `--path`, cargo reads its configuration from there. Otherwise it reads only that of its home.
    if let Some(path) = &request.installed_from {
        let folder = cargo.folder.join(path);
        return vec![vec![build(cargo, &folder, &folder)]];
    }
    let home = cargo.home();
    let mut groups = Vec::new();
    if request.git.is_some() {
        for checkout in checkouts(&home, request) {
            groups.extend(
                installed_in(&checkout, &request.installed)
                    .into_iter()
                    .map(|folder| vec![folder]),
            );
        }
    } else {
        // The packages of a vendor folder lie beside the kernel crate.
        let mut registries = folders_in(&home.join("registry/src"));
        registries.extend(package.dir.parent().map(Path::to_owned));
        groups.extend(
            request
                .installed
                .iter()
                .map(|name| unpacked(&registries, name)),
        );
    }
    Vec::from_iter(
        groups.iter().map(|folders| {
            Vec::from_iter(folders.iter().map(|folder| build(cargo, folder, &home)))
        }),
    )
}

/// A build of the package in one folder, run in another.
fn build(cargo: &Cargo, package: &Path, folder: &Path) -> Cargo {
    let request = &cargo.request;
    let configs = request.configs.iter().map(|value| {
        let file = cargo.folder.join(value);
        if file.is_file() {
            file.into()
        } else {
            value.clone()
        }
    });
    let mut build = cargo.with(Request {
        subcommand: "build".to_owned(),
        profile: request.profile.clone().or(Some("release".to_owned())),
        manifest: Some(package.join("Cargo.toml").into()),
        configs: configs.collect(),
        ..request.clone()
    });
    build.folder = folder.to_owned();
    build
}

fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.map(|entry| entry.path()).collect()
}

fn name_of(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().display().to_string()
}

/// Cargo's checkouts of the repository that `--git` names: that of the wanted commit, or all if that cannot be told.
fn checkouts(home: &Path, request: &Request) -> Vec<PathBuf> {
    let url = request.git.as_deref().unwrap_or_default();
    let path = url.trim_end_matches('/').trim_end_matches(".git");
    let wanted = decode(path.rsplit('/').next().unwrap_or_default());
    let reference = request.git_reference.as_deref().unwrap_or("HEAD");
    let mut found = Vec::new();
    for repository in folders_in(&home.join("git/checkouts")) {
        // A checkout is `NAME-HASH/COMMIT`, with the commit cut short.
        let folder = name_of(&repository);
        let name = folder.rsplit_once('-').unwrap_or_default().0;
        if !decode(name).eq_ignore_ascii_case(&wanted) {
            continue;
        }
        let file = home.join(format!("git/db/{folder}/refs/remotes/origin/{reference}"));
        let commit = std::fs::read_to_string(file).unwrap_or_else(|_| reference.to_owned());
        let all = folders_in(&repository);
        match all
            .iter()
            .find(|checkout| commit.starts_with(&name_of(checkout)))
        {
            Some(checkout) => found.push(checkout.clone()),
            None => found.extend(all),
        }
    }
    found
}

/// The packages of a checkout that have one of these names or, without names, a program. Else the one at its top.
fn installed_in(checkout: &Path, names: &[String]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut pending = vec![checkout.to_owned()];
    while let Some(folder) = pending.pop() {
        let manifest = read_toml(&folder.join("Cargo.toml")).unwrap_or_default();
        if let Some(name) = manifest
            .get("package")
            .and_then(|package| package.get("name"))
        {
            let has_program = manifest.contains_key("bin")
                || ["src/main.rs", "src/bin"]
                    .iter()
                    .any(|path| folder.join(path).exists());
            let is_named = names
                .iter()
                .any(|wanted| wanted.split('@').next() == name.as_str());
            if is_named || (names.is_empty() && has_program) {
                found.push(folder.clone());
            }
        }
        pending.extend(
            folders_in(&folder)
                .into_iter()
                .filter(|inner| !inner.ends_with(".git")),
        );
    }
    if found.is_empty() {
        found.push(checkout.to_owned());
    }
    found
}

/// The copies of a package in these folders: first those that `NAME@VERSION` asks for, and the newest first.
fn unpacked(registries: &[PathBuf], wanted: &str) -> Vec<PathBuf> {
    let (name, requirement) = wanted.split_once('@').unwrap_or((wanted, ""));
    let prefix = format!("{}.", requirement.trim_start_matches(['=', '^', '~']));
    let mut found = Vec::new();
    for folder in registries.iter().flat_map(|registry| folders_in(registry)) {
        let own = name_of(&folder);
        let version = own.strip_prefix(&format!("{name}-")).unwrap_or_default();
        if own == name || version.starts_with(|first: char| first.is_ascii_digit()) {
            let is_asked_for = format!("{version}.").starts_with(&prefix);
            let numbers = version.split('.').map(|number| number.parse::<u64>().ok());
            found.push((is_asked_for, Vec::from_iter(numbers), folder));
        }
    }
    found.sort();
    found.dedup();
    found.into_iter().rev().map(|(_, _, path)| path).collect()
}
