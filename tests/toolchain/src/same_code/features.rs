//! Features that the rest of the build turns on in the kernels' dependencies.

use test_harness::{Outcome, Test, assert_fails, assert_mentions, tests};

use super::{append, assert_both, project, said, write_package};

pub fn tests() -> Vec<Test> {
    tests![
        a_feature_from_anywhere_in_the_build_reaches_the_gpu,
        a_feature_that_needs_std_stays_off_unless_it_changes_the_code,
    ]
}

fn a_feature_from_anywhere_in_the_build_reaches_the_gpu() -> Outcome {
    let project = project("gain.path = '../gain'")?;
    let more =
        "[dependencies]\ndeep.path = '../deep'\nderive.path = '../derive'\n[features]\nbig = []";
    let code = "pub const VALUE: u32 = 1000 * cfg!(feature = \"big\") as u32 + deep::VALUE + derive::value!();";
    write_package(&project, "gain", "gain", more, code)?;
    let code = "pub const VALUE: u32 = if cfg!(feature = \"ten\") { 10 } else { 1 };";
    write_package(&project, "deep", "deep", "[features]\nten = []", code)?;
    let more = "[lib]\nproc-macro = true\n[features]\nhundred = []";
    let code = "use proc_macro::TokenStream;
        #[proc_macro] pub fn value(_: TokenStream) -> TokenStream {
            if cfg!(feature = \"hundred\") { \"100\" } else { \"0\" }.parse().unwrap()
        }";
    write_package(&project, "derive", "derive", more, code)?;
    let more = "[dependencies]\nderive = { path = '../derive', features = ['hundred'] }";
    write_package(&project, "sibling", "sibling", more, "")?;
    project.edit(
        "Cargo.toml",
        "[dependencies]",
        "[dependencies]\ngain.path = 'gain'",
    )?;
    append(
        &project,
        "Cargo.toml",
        "[dev-dependencies]\ndeep = { path = 'deep', features = ['ten'] }\n[workspace]\nmembers = ['sibling']",
    )?;

    // No file changes between these, so cargo runs the build script only for the first.
    assert_both(&mut project.cargo("run"), 1)?;
    assert_both(project.cargo("run").args(["-F", "gain/big"]), 1001)?;
    let again = said(project.cargo("build").args(["-F", "gain/big"]))?;
    assert!(!again.contains("Compiling"), "{again}");
    assert_both(project.cargo("test").args(["--", "--nocapture"]), 10)?;
    let with_sibling = ["-p", "app", "-p", "sibling", "--bins", "--", "--nocapture"];
    assert_both(project.cargo("test").args(with_sibling), 110)?;
    assert_both(&mut project.cargo("run"), 1)?;

    project.edit(
        "Cargo.toml",
        "gain.path = 'gain'",
        "gain = { path = 'gain', features = ['big'] }",
    )?;
    assert_both(&mut project.cargo("run"), 1001)
}

fn a_feature_that_needs_std_stays_off_unless_it_changes_the_code() -> Outcome {
    let project = project(
        "gain = { path = '../gain', default-features = false }
         num-complex = { version = '0.4', default-features = false }",
    )?;
    let more = "[features]\ndefault = ['std', 'big']\nstd = []\nbig = []\nfiles = ['std']";
    let code = "#[cfg(feature = \"std\")] extern crate std;
        #[cfg(feature = \"files\")] pub use std::fs;
        pub const VALUE: u32 = if cfg!(feature = \"big\") { 1000 } else { 1 };";
    write_package(&project, "gain", "gain", more, code)?;
    let shared =
        "[dependencies]\ngain = { path = 'gain', features = ['files'] }\nnum-complex = '0.4'";
    project.edit("Cargo.toml", "[dependencies]", shared)?;
    let warnings = said(&mut project.cargo("build"))?;
    assert!(!warnings.contains("warning"), "{warnings}");
    assert_both(&mut project.cargo("run"), 1000)?;

    project.edit(
        "gain/src/lib.rs",
        "cfg!(feature = \"big\")",
        "cfg!(feature = \"files\")",
    )?;
    let remedy = "host-only-features = [\"gain/files\"]";
    assert_fails(project.run(), &["`gain/files`", "gain/src/lib.rs", remedy]);
    append(
        &project,
        "kernels/Cargo.toml",
        &format!("[package.metadata.rockernel]\n{remedy}"),
    )?;
    assert_eq!(project.run()?, "host 1000 GPU 1");

    project.edit(
        "gain/src/lib.rs",
        "cfg!(feature = \"files\")",
        "cfg!(feature = \"std\")",
    )?;
    assert_mentions(
        said(&mut project.cargo("build"))?,
        &["warning", "`gain/std`"],
    );
    Ok(())
}
