//! The commands of `cargo rockernel` through the xtask.

use std::process::Command;

#[test]
fn new_makes_a_project_and_sets_up_its_toolchain() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
    let output = xtask.args(["new", "demo"]).current_dir(&folder).output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{said}");
    assert!(said.contains("is ready to build kernels"), "{said}");
    assert!(folder.path().join("demo/kernels/src/lib.rs").exists());
    Ok(())
}
