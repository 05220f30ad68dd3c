//! Builds as a packager or a cluster does them: with no network, and with flags and folders of their own.
//!
//! Such settings make cargo compile every dependency again, so all the cases share one project.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use test_harness::{Outcome, Test, assert_mentions, tests, tools};

use super::{assert_both, commit};
use crate::project::KERNELS_HEAD;
use crate::tool::tool;

pub fn tests() -> Vec<Test> {
    tests![a_new_project_builds_from_its_vendor_folder_with_its_own_flags]
}

/// The host's own flags, which would break a build for a GPU, stand beside the one that must reach it.
const CONFIG: &str = r#"
    [target.'cfg(unix)']
    rustflags = ["--cfg", "wide", "-C", "target-cpu=native", "-Clink-arg=-Wl,--as-needed", "-Cforce-frame-pointers"]

    [profile.dev]
    debug = false
    package.rockernel-emulator.opt-level = 0
"#;

/// Notes the crate that it links.
const LINKER: &str =
    "#!/bin/sh\necho \"$CARGO_PKG_NAME $*\" >>\"$(dirname \"$0\")/linked\"\nexec cc \"$@\"\n";

fn write(path: PathBuf, text: &str) -> Outcome {
    std::fs::create_dir_all(path.with_file_name(""))?;
    Ok(std::fs::write(path, text)?)
}

fn append(path: PathBuf, text: &str) -> Outcome {
    let old = std::fs::read_to_string(&path)?;
    write(path, &format!("{old}\n{text}\n"))
}

fn cargo(project: &Path, arguments: &str) -> Command {
    let mut cargo = tools::isolated(env!("CARGO"));
    cargo.current_dir(project).args(arguments.split(' '));
    cargo.env("ROCKERNEL_DEVICE", "emu:gfx1100");
    cargo.env_remove("RUSTFLAGS");
    cargo
}

/// Gives a project a dependency that its configuration takes from a repository, of which only a vendored copy exists.
fn patch_from_git(project: &Path) -> Outcome {
    let url = format!("file://{}/gone", project.display());
    let manifest = "[package]\nname = 'tiny'\nversion = '1.0.0'\nedition = '2024'";
    write(project.join("vendor/tiny/Cargo.toml"), manifest)?;
    write(project.join("vendor/tiny/src/lib.rs"), "")?;
    write(
        project.join("vendor/tiny/.cargo-checksum.json"),
        r#"{"files":{}}"#,
    )?;
    let config = format!(
        "[patch.crates-io]\ntiny.git = '{url}'\n[source.gone]\ngit = '{url}'\nreplace-with = 'vendored-sources'"
    );
    append(project.join(".cargo/config.toml"), &config)?;
    let source = format!("git+{url}#{}", "1".repeat(40));
    let locked = format!("[[package]]\nname = 'tiny'\nversion = '1.0.0'\nsource = '{source}'");
    append(project.join("Cargo.lock"), &locked)?;
    append(
        project.join("Cargo.toml"),
        "[dev-dependencies.tiny]\nversion = '1'",
    )
}

fn a_new_project_builds_from_its_vendor_folder_with_its_own_flags() -> Outcome {
    let folder = tempfile::tempdir()?;
    let demo = folder.path().join("demo");
    tools::output(tool(folder.path())?.args(["new", "demo"]))?;
    // The repository's versions are the ones that are known to be there.
    std::fs::copy(
        tools::repository().join("Cargo.lock"),
        demo.join("Cargo.lock"),
    )?;
    let sources = tools::output(&mut cargo(&demo, "vendor"))?;
    // Cargo gives build scripts the linker of a `cfg` table in any case, but not always that of the triple.
    let host = rockernel_toolchain::Compiler::active()?.host;
    let linker = format!("[target.{host}]\nlinker = './linker'\n");
    write(
        demo.join(".cargo/config.toml"),
        &(sources + CONFIG + &linker),
    )?;
    write(demo.join("linker"), LINKER)?;
    std::fs::set_permissions(demo.join("linker"), PermissionsExt::from_mode(0o755))?;

    patch_from_git(&demo)?;

    // The target directory lies in another project, which has a crate `kernels` and a patch that cannot be loaded.
    let other = folder.path().join("other");
    write(
        other.join("Cargo.lock"),
        "[[package]]\nname = \"kernels\"\nversion = \"0.1.0\"",
    )?;
    write(
        other.join("Cargo.toml"),
        "[patch.crates-io]\nsyn.path = 'missing'",
    )?;
    let offline = |arguments: &str| {
        let mut cargo = cargo(&demo, arguments);
        cargo.env("CARGO_HOME", folder.path().join("empty"));
        cargo.env("CARGO_TARGET_DIR", other.join("target"));
        cargo.env("CARGO_BUILD_BUILD_DIR", other.join("build"));
        cargo
    };
    tools::output(&mut offline("metadata --offline --format-version=1"))?;
    assert_mentions(
        tools::output(&mut offline("test --offline --locked --workspace"))?,
        &["1 passed"],
    );
    let linked = std::fs::read_to_string(demo.join("linked"))?;
    let is_inner_script =
        |line: &str| line.starts_with("kernels ") && line.contains("/build/rockernel/");
    assert!(linked.lines().any(is_inner_script), "{linked}");

    // A dependency from git, whose feature the application turns on. Its repository is a folder.
    let gain = folder.path().join("gain");
    let manifest =
        "[package]\nname = 'gain'\nversion = '1.0.0'\nedition = '2024'\n[features]\nbig = []";
    write(gain.join("Cargo.toml"), manifest)?;
    let code = "#![no_std] pub const VALUE: u32 = cfg!(wide) as u32 + 10 * cfg!(feature = \"big\") as u32;";
    write(gain.join("src/lib.rs"), code)?;
    commit(&gain)?;
    let from_git = format!(
        "[dependencies.gain]\ngit = 'file://{}'\nbranch = 'a/b'",
        gain.display()
    );
    append(demo.join("kernels/Cargo.toml"), &from_git)?;
    append(
        demo.join("Cargo.toml"),
        &format!("{from_git}\nfeatures = ['big']"),
    )?;
    write(
        demo.join("kernels/src/lib.rs"),
        &format!("{KERNELS_HEAD}{}", super::KERNELS),
    )?;
    write(demo.join("src/main.rs"), super::MAIN)?;
    assert_both(&mut offline("run"), 11)?;

    // `cargo install` cannot show what it compiles.
    let root = folder.path().join("installed");
    tools::output(offline("install --debug --locked --path . --root").arg(&root))?;
    let mut installed = tools::isolated(root.join("bin/demo"));
    assert_both(installed.env("ROCKERNEL_DEVICE", "emu:gfx1100"), 11)
}
