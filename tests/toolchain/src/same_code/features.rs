//! Features that the rest of the build turns on in the kernels' dependencies.

use test_harness::{Outcome, Test, assert_fails, tests, tools};

use super::sources::with_registry;
use super::{append, assert_both, project, said, write_package};
use crate::project::Project;

pub fn tests() -> Vec<Test> {
    tests![
        a_feature_from_anywhere_in_the_build_reaches_the_gpu,
        a_feature_that_needs_std_stays_off_unless_it_changes_the_code,
        well_known_crates_may_have_std_on_the_host_alone,
        a_published_crate_may_differ_only_in_what_goes_with_std,
        a_member_that_is_not_compiled_still_decides_features,
        kernels_may_need_the_features_that_the_application_chooses,
        a_feature_that_comes_to_need_std_is_tried_again,
        a_table_for_the_gpu_chooses_its_features_and_its_fork,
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
    assert_fails(project.run(), &["`gain/std`", "gain/src/lib.rs"]);

    // The workspace has a list too, and it holds against `default`.
    project.edit(
        "gain/src/lib.rs",
        "cfg!(feature = \"std\")",
        "cfg!(feature = \"big\")",
    )?;
    project.edit("gain/Cargo.toml", "['std', 'big']", "['big']")?;
    let list = "[workspace.metadata.rockernel]\nhost-only-features = ['gain/big', 'gain/bog']";
    append(&project, "Cargo.toml", list)?;
    let warnings = said(&mut project.cargo("build"))?;
    assert_eq!(warnings.matches("warning").count(), 1, "{warnings}");
    assert!(warnings.contains("`gain/bog`"), "{warnings}");
    assert_eq!(project.run()?, "host 1000 GPU 1");
    Ok(())
}

/// A project whose application turns on these features of `gain`, which has this code.
fn with_features(features: &str, table: &str, code: &str) -> Outcome<Project> {
    let project = project("gain.path = '../gain'")?;
    write_package(
        &project,
        "gain",
        "gain",
        &format!("[features]\n{table}"),
        code,
    )?;
    let shared = format!("[dependencies]\ngain = {{ path = 'gain', features = {features} }}");
    project.edit("Cargo.toml", "[dependencies]", &shared)?;
    Ok(project)
}

fn well_known_crates_may_have_std_on_the_host_alone() -> Outcome {
    let project = project(
        "gain.path = '../gain'
         bytemuck = '1'
         half = { version = '2', default-features = false }
         serde = { version = '1', default-features = false, features = ['derive'] }
         num-traits = { version = '0.2', default-features = false, features = ['libm'] }
         old-rand = { package = 'rand', version = '0.8', default-features = false }
         rand = { version = '0.10', default-features = false }",
    )?;
    let code = r#"#![cfg_attr(not(feature = "std"), no_std)]
        #[cfg(not(feature = "std"))] extern crate alloc;
        #[cfg(not(feature = "std"))] use alloc::string::String;
        #[derive(Debug)] pub struct Failure(pub String);
        impl core::fmt::Display for Failure {
            fn fmt(&self, _: &mut core::fmt::Formatter) -> core::fmt::Result { Ok(()) }
        }
        #[cfg(feature = "std")] impl std::error::Error for Failure {}
        pub const VALUE: u32 = 1;"#;
    write_package(&project, "gain", "gain", "[features]\nstd = []", "")?;
    project.write("gain/src/lib.rs", code)?;
    let shared = "[dependencies]
        gain = { path = 'gain', features = ['std'] }
        bytemuck = { version = '1', features = ['extern_crate_std'] }
        half = '2'
        serde = '1'
        num-traits = '0.2'
        old-rand = { package = 'rand', version = '0.8' }
        rand = '0.10'";
    project.edit("Cargo.toml", "[dependencies]", shared)?;
    let warnings = said(&mut project.cargo("build"))?;
    assert!(!warnings.contains("warning"), "{warnings}");
    assert_both(&mut project.cargo("run"), 1)
}

fn a_published_crate_may_differ_only_in_what_goes_with_std() -> Outcome {
    let project = with_registry(
        r#"if cfg!(feature = "std-big") { 1000 } else { 1 };
        #[cfg(any(feature = "std", feature = "std-big"))] extern crate std;
        pub const HAS_THREADS: bool = cfg!(feature = "threads")"#,
    )?;
    let table = "[features]\nstd = []\nthreads = ['std']\nstd-big = []";
    append(&project, "shelf/gain/Cargo.toml", table)?;
    let shared = "[dependencies]\ngain = { version = '1', registry = 'shelf' }";
    project.edit("Cargo.toml", "[dependencies]", shared)?;
    assert_both(project.cargo("run").args(["-F", "gain/threads"]), 1)?;
    let big = tools::output(project.cargo("run").args(["-F", "gain/std-big"]));
    assert_fails(big, &["`gain/std-big`", "host-only-features"]);
    Ok(())
}

fn a_member_that_is_not_compiled_still_decides_features() -> Outcome {
    let code = "pub const VALUE: u32 = 1 + 10 * cfg!(feature = \"ten\") as u32 + 1000 * cfg!(feature = \"big\") as u32;";
    let project = with_features("[]", "ten = []\nbig = []", code)?;
    let more =
        "[dependencies]\ngain = { path = '../gain', features = [] }\nfar.path = '../other/far'";
    write_package(&project, "sibling", "sibling", more, "")?;
    let more = "[dependencies]\ngain.workspace = true";
    write_package(&project, "other/far", "far", more, "")?;
    let other = "[workspace.dependencies]\ngain = { path = '../gain', features = [] }";
    project.write("other/Cargo.toml", other)?;
    let workspace = "[workspace]\nmembers = ['sibling']\ndefault-members = ['.', 'sibling']\nexclude = ['other']";
    append(&project, "Cargo.toml", workspace)?;
    assert_both(project.cargo("run").args(["--bin", "app"]), 1)?;
    project.edit("sibling/Cargo.toml", "[]", "['big']")?;
    assert_both(project.cargo("run").args(["--bin", "app"]), 1001)?;
    project.edit("other/Cargo.toml", "[]", "['ten']")?;
    assert_both(project.cargo("run").args(["--bin", "app"]), 1011)
}

fn kernels_may_need_the_features_that_the_application_chooses() -> Outcome {
    let code = r#"#[cfg(not(feature = "narrow"))] compile_error!("choose a width");
        #[cfg(feature = "files")] extern crate std;
        #[cfg(feature = "value")] pub const VALUE: u32 = 7;"#;
    let features = "['files', 'narrow', 'value']";
    let project = with_features(features, "files = []\nnarrow = []\nvalue = []", code)?;
    assert_both(&mut project.cargo("run"), 7)?;

    project.edit("kernels/src/lib.rs", "gain::VALUE", "gain::MISTYPED")?;
    assert_fails(project.run(), &["MISTYPED"]);
    Ok(())
}

fn a_feature_that_comes_to_need_std_is_tried_again() -> Outcome {
    let project = with_features("['files']", "files = []", "pub const VALUE: u32 = 1;")?;
    assert_both(&mut project.cargo("run"), 1)?;
    append(
        &project,
        "gain/src/lib.rs",
        "#[cfg(feature = \"files\")] extern crate std;",
    )?;
    assert_both(&mut project.cargo("run"), 1)
}

fn a_table_for_the_gpu_chooses_its_features_and_its_fork() -> Outcome {
    let project = project(
        "[target.'cfg(not(target_arch = \"amdgpu\"))'.dependencies]
         gain = { path = '../gain', features = ['hard'] }
         [target.'cfg(target_arch = \"amdgpu\")'.dependencies]
         gain = { path = '../gain', features = ['soft'] }",
    )?;
    let code = r#"#[cfg(feature = "hard")] pub const VALUE: u32 = 1;
        #[cfg(not(feature = "hard"))] pub const VALUE: u32 = 2;"#;
    write_package(
        &project,
        "gain",
        "gain",
        "[features]\nhard = []\nsoft = []",
        code,
    )?;
    assert_eq!(project.run()?, "host 1 GPU 2");

    write_package(&project, "fork", "gain", "", "pub const VALUE: u32 = 3;")?;
    project.edit("fork/Cargo.toml", "1.0.0", "1.1.0")?;
    let fork = "fork = { package = 'gain', path = '../fork' }";
    let soft = "gain = { path = '../gain', features = ['soft'] }";
    project.edit("kernels/Cargo.toml", soft, fork)?;
    append(
        &project,
        "kernels/src/lib.rs",
        "#[cfg(target_arch = \"amdgpu\")] use fork as gain;",
    )?;
    append(&project, "Cargo.toml", "[workspace]\nexclude = ['fork']")?;
    assert_eq!(project.run()?, "host 1 GPU 3");
    Ok(())
}
