//! Programs that must not compile, each in `ui/` beside a snapshot of its errors.
//!
//! `TRYBUILD=overwrite` renews the snapshots.

use test_harness::{Outcome, Test, assert_fails, tests};

use crate::project::{KERNELS_HEAD, Project};

pub fn tests() -> Vec<Test> {
    tests![
        each_misuse_fails_with_its_message,
        bits_is_refused_if_a_later_attribute_changes_the_struct,
    ]
}

fn each_misuse_fails_with_its_message() -> Outcome {
    trybuild::TestCases::new().compile_fail("ui/*.rs");
    Ok(())
}

/// It needs a macro crate of its own, so it cannot be in `ui/`.
fn bits_is_refused_if_a_later_attribute_changes_the_struct() -> Outcome {
    let project = Project::new("", "swap.path = '../swap'")?;
    project.write(
        "swap/Cargo.toml",
        "[package]\nname = 'swap'\nversion = '0.1.0'\nedition = '2024'\n[lib]\nproc-macro = true",
    )?;
    project.write(
        "swap/src/lib.rs",
        "use proc_macro::TokenStream;
         #[proc_macro_attribute] pub fn item(new: TokenStream, _: TokenStream) -> TokenStream { new }",
    )?;
    let run_with = |old: &str, new: &str| {
        let derive = "#[derive(rockernel::Bits, Clone, Copy)]";
        let kernels = format!("{KERNELS_HEAD} {derive} #[swap::item({new})] {old}");
        project.write("kernels/src/lib.rs", &kernels)?;
        project.run()
    };
    let pair = "#[repr(C)] pub struct Pair<T> { a: T, b: T }";
    let byte = "#[repr(transparent)] pub struct Byte(u8);";
    for (item, part, change, error) in [
        (pair, "b: T", "b: bool", "`bool`"),
        (pair, "b: T", "b: T, c: u8", "pattern"),
        (byte, "transparent", "C, align(8)", "`Byte` has padding"),
    ] {
        run_with(item, item)?;
        let changed = run_with(item, &item.replace(part, change));
        assert_fails(changed, &[error, "rockernel::Bits"]);
    }
    Ok(())
}
