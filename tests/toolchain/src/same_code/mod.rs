//! The GPU is built from the same code as the host, however cargo is told what that is.

mod checks;
mod features;
mod install;
mod sources;
mod vendored;

use std::path::Path;
use std::process::Command;

use test_harness::{Outcome, Test, tools};

use crate::project::{KERNELS_HEAD, Project};

pub fn tests() -> Vec<Test> {
    let mut tests = checks::tests();
    tests.extend(features::tests());
    tests.extend(install::tests());
    tests.extend(sources::tests());
    tests.extend(vendored::tests());
    tests
}

const KERNELS: &str = "
    pub fn value() -> u32 { gain::VALUE }
    #[kernel] pub fn report(out: Scatter<u32>) { out.set(0, value()); }";

const MAIN: &str = r#"
    fn main() -> rockernel::Result<()> {
        let mut out = rockernel::Device::auto()?.zeros(1)?;
        rockernel::launch!(kernels::report<<<1, 1>>>(&mut out))?;
        Ok(println!("host {} GPU {}", kernels::value(), out.to_vec()?[0]))
    }
    #[test]
    fn both() { main().unwrap() }"#;

/// A project that prints `gain::VALUE` from both sides. `dependency` is the kernel crate's line for `gain`.
fn project(dependency: &str) -> Outcome<Project> {
    let project = Project::new(&format!("{KERNELS_HEAD}{KERNELS}"), dependency)?;
    project.write("src/main.rs", MAIN)?;
    Ok(project)
}

/// Writes a `no_std` package. `more` is added to its manifest.
fn write_package(project: &Project, folder: &str, name: &str, more: &str, code: &str) -> Outcome {
    let manifest =
        format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2024'\n{more}");
    project.write(&format!("{folder}/Cargo.toml"), &manifest)?;
    project.write(
        &format!("{folder}/src/lib.rs"),
        &format!("#![no_std]\n{code}"),
    )
}

fn write_gain(project: &Project, folder: &str, value: &str) -> Outcome {
    let code = format!("pub const VALUE: u32 = {value};");
    write_package(project, folder, "gain", "", &code)
}

fn append(project: &Project, file: &str, text: &str) -> Outcome {
    let old = std::fs::read_to_string(project.path(file))?;
    project.write(file, &format!("{old}\n{text}\n"))
}

#[track_caller]
fn assert_both(cargo: &mut Command, value: u32) -> Outcome {
    let printed = tools::output(cargo)?;
    let expected = format!("host {value} GPU {value}\n");
    assert!(printed.contains(&expected), "not {value} twice: {printed}");
    Ok(())
}

/// What a command, which must succeed, says on stderr.
fn said(cargo: &mut Command) -> Outcome<String> {
    let output = cargo.output()?;
    let said = String::from_utf8(output.stderr)?;
    assert!(output.status.success(), "{said}");
    Ok(said)
}

/// Makes a git repository of a folder.
fn commit(folder: &Path) -> Outcome {
    let commit = "git init --quiet --initial-branch=a/b && git add . &&
        git -c user.name=test -c user.email=test@example.com commit --quiet --no-gpg-sign --message First";
    tools::output(Command::new("sh").args(["-c", commit]).current_dir(folder))?;
    Ok(())
}
