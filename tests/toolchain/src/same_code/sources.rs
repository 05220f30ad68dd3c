//! Where the kernels' dependencies come from, and what they read while they are compiled.

use test_harness::{Outcome, Test, assert_mentions, tests};

use super::{append, assert_both, project, said, write_gain};
use crate::project::Project;

pub fn tests() -> Vec<Test> {
    tests![
        a_variable_that_a_registry_package_reads_is_tracked,
        every_way_to_override_a_package_holds_for_the_gpu,
        archs_directly_under_metadata_get_a_warning,
    ]
}

/// A registry that is never contacted, since a folder replaces it.
const INDEX: &str = "sparse+https://registry.invalid/";

/// A project whose `gain` comes from that registry.
fn with_registry(value: &str) -> Outcome<Project> {
    let project = project("gain = { version = '1', registry = 'shelf' }")?;
    write_gain(&project, "shelf/gain", value)?;
    project.write("shelf/gain/.cargo-checksum.json", r#"{"files":{}}"#)?;
    // Cargo takes a package in a registry never to change, so each project has a version of its own.
    let version = format!("'1.0.{}'", std::time::UNIX_EPOCH.elapsed()?.as_millis());
    project.edit("shelf/gain/Cargo.toml", "'1.0.0'", &version)?;
    let config = format!(
        "registries.shelf.index = '{INDEX}'
         source.shelf = {{ registry = '{INDEX}', replace-with = 'folder' }}
         source.folder.directory = 'shelf'\n"
    );
    project.write(".cargo/config.toml", &config)?;
    Ok(project)
}

fn a_variable_that_a_registry_package_reads_is_tracked() -> Outcome {
    let value = "include!(concat!(env!(\"OUT_DIR\"), \"/size.rs\"))
        + if option_env!(\"CARGO_WIDE\").is_some() { 1000 } else { 0 }
        + if cfg!(feature = \"odd\") { 1 } else { 0 }";
    let project = with_registry(value)?;
    append(&project, "shelf/gain/Cargo.toml", "[features]\nodd = []")?;
    project.write(
        "shelf/gain/build.rs",
        r#"fn main() {
               println!("cargo::rerun-if-env-changed=TILE");
               let size = std::env::var("TILE").unwrap_or("0".into());
               std::fs::write(std::env::var("OUT_DIR").unwrap() + "/size.rs", size).unwrap();
           }"#,
    )?;
    assert_both(&mut project.cargo("run"), 0)?;
    assert_both(project.cargo("run").env("TILE", "64"), 64)?;
    assert_both(project.cargo("run").env("CARGO_WIDE", "1"), 1000)?;
    assert_both(
        project
            .cargo("run")
            .args(["--config", "env.CARGO_WIDE='1'"]),
        1000,
    )?;

    append(&project, ".cargo/config.toml", "env.TILE = '32'")?;
    let shared = "[dependencies]\ngain = { version = '1', registry = 'shelf', features = ['odd'] }";
    project.edit("Cargo.toml", "[dependencies]", shared)?;
    assert_both(&mut project.cargo("run"), 33)
}

fn every_way_to_override_a_package_holds_for_the_gpu() -> Outcome {
    let project = with_registry("0")?;
    let manifest = std::fs::read_to_string(project.path("shelf/gain/Cargo.toml"))?;
    for value in ["77", "78", "79"] {
        write_gain(&project, value, value)?;
        project.write(&format!("{value}/Cargo.toml"), &manifest)?;
    }
    assert_both(&mut project.cargo("run"), 0)?;
    let patch = "patch.shelf.gain.path='77'";
    assert_both(project.cargo("run").args(["--config", patch]), 77)?;

    // The file is named only on the command line, behind an alias.
    project.write(".cargo/other.toml", "patch.shelf.gain.path = '78'")?;
    append(
        &project,
        ".cargo/config.toml",
        "alias.other = 'r --config .cargo/other.toml'",
    )?;
    assert_both(&mut project.cargo("other"), 78)?;

    let version = manifest.split('\'').nth(3).ok_or("no version")?;
    let replace = format!("[replace]\n'{INDEX}#gain@{version}' = {{ path = '79' }}");
    append(&project, "Cargo.toml", &replace)?;
    assert_both(&mut project.cargo("run"), 79)
}

fn archs_directly_under_metadata_get_a_warning() -> Outcome {
    let project = project("gain.path = '../gain'\n[package.metadata]\narchs = ['gfx942']")?;
    write_gain(&project, "gain", "1")?;
    assert_mentions(
        said(project.cargo("build").args(["--package", "kernels"]))?,
        &[
            "`archs` directly under [package.metadata]",
            "[package.metadata.rockernel]",
        ],
    );
    Ok(())
}
