//! The packaged `.crate` files, without the repository.

use test_harness::{Outcome, Test, assert_mentions, tests};

use crate::user::User;

pub fn tests() -> Vec<Test> {
    tests![a_new_project_works_from_the_packages_alone]
}

/// Cargo builds each package from its archive, in the target directory that the new project uses too. Then
/// `[patch]` stands in for the registry that they would be published to. All that is not ours still comes from there.
const PACKAGE: &str = r#"
    rm -rf "$CARGO_TARGET_DIR/package"
    cargo package --package='rockernel*' --package=cargo-rockernel
    cd ..
    rm -r rockernel
    mkdir packages
    echo '[patch.crates-io]' >patch.toml
    for file in "$CARGO_TARGET_DIR"/package/*.crate; do
        tar -xzf "$file" -C packages
        folder=$(basename "$file" .crate)
        for needed in LICENSE-MIT LICENSE-APACHE README.md; do test -s "packages/$folder/$needed"; done
        [[ $folder = cargo-* ]] || echo "${folder%-*} = { path = '$PWD/packages/$folder' }" >>patch.toml
    done
    cat patch.toml >>.cargo/config.toml
"#;

fn a_new_project_works_from_the_packages_alone() -> Outcome {
    let mut user = User::new()?;
    let printed = user.types(PACKAGE)?;
    assert!(
        !printed.contains("manifest has no description"),
        "{printed}"
    );
    user.types(
        "cargo install --path packages/cargo-rockernel-*\ncargo rockernel new demo\ncd demo",
    )?;
    assert_mentions(
        user.types("cat Cargo.toml")?,
        &[concat!("rockernel = \"", env!("CARGO_PKG_VERSION"), "\"")],
    );
    assert_mentions(user.types("cargo run")?, &["[12.0, 14.0, 16.0, 18.0]"]);
    assert_mentions(
        user.types("cargo test")?,
        &["saxpy_matches_the_host ... ok"],
    );
    Ok(())
}
