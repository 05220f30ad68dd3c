//! `cargo install`, which reads other configuration than a build does, and cannot show what it compiles.

use std::path::PathBuf;

use test_harness::{Outcome, Test, tests, tools};

use super::{append, assert_both, commit, project, write_package};
use crate::project::Project;

pub fn tests() -> Vec<Test> {
    tests![an_installation_from_git_has_the_applications_features_and_none_of_its_configuration]
}

/// The copies that cargo makes of a project's repository, which are removed with this.
struct Clones(String);

impl Drop for Clones {
    fn drop(&mut self) {
        let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
        let home = home.unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".cargo"));
        for folder in ["git/db", "git/checkouts"] {
            for entry in home.join(folder).read_dir().into_iter().flatten().flatten() {
                if entry.file_name().to_string_lossy().starts_with(&self.0) {
                    _ = std::fs::remove_dir_all(entry.path());
                }
            }
        }
    }
}

/// Moves these files of a project into a new repository, and gives its URL.
fn publish(project: &Project, name: &str, files: &[&str]) -> Outcome<String> {
    let folder = project.path(name);
    std::fs::create_dir(&folder)?;
    for file in files {
        std::fs::rename(project.path(file), folder.join(file))?;
    }
    commit(&folder)?;
    Ok(format!("file://{}", folder.display()).replace(' ', "%20"))
}

fn an_installation_from_git_has_the_applications_features_and_none_of_its_configuration() -> Outcome
{
    let clones = Clones(format!("rockernel-test-{}-", std::process::id()));
    let project = project("gain.path = '../gain'")?;
    let code = "pub const VALUE: u32 = 1 + 10 * cfg!(feature = \"ten\") as u32 + 100 * option_env!(\"TILE\").is_some() as u32;";
    write_package(&project, "gain", "gain", "[features]\nten = []", code)?;

    // A repository has no paths that lead out of it, so rockernel comes from a patch.
    let repository = tools::repository().display();
    let mut patches = Vec::new();
    for name in ["rockernel", "rockernel-build"] {
        let path = format!("path = '{repository}/{name}'");
        project.edit("kernels/Cargo.toml", &path, "version = '*'")?;
        patches.push(format!("patch.crates-io.{name}.{path}"));
    }
    let path = format!("path = '{repository}/rockernel'");
    project.edit("Cargo.toml", &path, "version = '*'")?;
    project.write("patches.toml", &patches.join("\n"))?;

    let url = publish(
        &project,
        &format!("{}kernels", clones.0),
        &["kernels", "gain"],
    )?;
    let source = format!("git = '{url}', branch = 'a/b'");
    let shared = format!("kernels = {{ {source} }}\ngain = {{ {source}, features = ['ten'] }}");
    project.edit("Cargo.toml", "kernels = { path = 'kernels' }", &shared)?;
    // An installation never looks for this version, which does not exist.
    append(
        &project,
        "Cargo.toml",
        "[dev-dependencies]\nnum-traits = '99'",
    )?;
    project.write(".cargo/config.toml", "env.TILE = '64'")?;
    let files = ["Cargo.toml", "Cargo.lock", "src", ".cargo"];
    let url = publish(&project, &format!("{}app", clones.0), &files)?;

    let mut install = project.cargo("install");
    install.args(["--debug", "--config", "patches.toml", "--root", "."]);
    tools::output(install.args(["--git", &url, "--branch", "a/b"]))?;
    let mut installed = tools::isolated(project.path("bin/app"));
    assert_both(installed.env("ROCKERNEL_DEVICE", "emu:gfx1100"), 11)
}
