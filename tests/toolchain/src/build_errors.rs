//! What a build says when the project or the machine is not right.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use test_harness::{Outcome, Test, assert_fails, tests, tools};

use crate::images;
use crate::project::{KERNELS_HEAD, Project};

pub fn tests() -> Vec<Test> {
    tests![
        an_error_that_only_the_gpu_build_has_is_shown_at_its_line,
        a_crate_that_needs_std_is_told_what_to_do,
        a_function_that_two_crates_define_names_both,
        a_wrong_arch_is_named_with_the_nearest_right_one,
        a_nightly_without_rust_src_names_the_remedy,
    ]
}

fn an_error_that_only_the_gpu_build_has_is_shown_at_its_line() -> Outcome {
    let source = "#[cfg(target_arch = \"amdgpu\")]\nconst WRONG: u32 = 1.5;";
    assert_fails(
        Project::build_kernels(source, "gfx1100"),
        &[
            "error[E0308]: mismatched types",
            "--> kernels/src/lib.rs:3:20",
        ],
    );
    Ok(())
}

fn a_crate_that_needs_std_is_told_what_to_do() -> Outcome {
    let project = Project::new("pub fn f() -> Option<u8> { None }", "")?;
    assert_fails(
        project.run(),
        &["can't find crate for `std`", "#![no_std]", "`kernels`"],
    );
    Ok(())
}

fn a_function_that_two_crates_define_names_both() -> Outcome {
    let kernels = format!(
        "{KERNELS_HEAD} unsafe extern \"C\" {{ safe fn twice() -> u32; }}
         #[kernel] pub fn k(out: Scatter<u32>) {{ out.set(0, twice()); }}"
    );
    let project = Project::new(&kernels, "one.path = '../one'\ntwo.path = '../two'")?;
    for name in ["one", "two"] {
        let manifest = format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2024'");
        project.write(&format!("{name}/Cargo.toml"), &manifest)?;
        let source = "#![no_std] #[unsafe(no_mangle)] pub extern \"C\" fn twice() -> u32 { 1 }";
        project.write(&format!("{name}/src/lib.rs"), source)?;
    }
    assert_fails(project.run(), &["`twice`", "`one` and `two`", "rename"]);
    Ok(())
}

fn a_wrong_arch_is_named_with_the_nearest_right_one() -> Outcome {
    assert_fails(
        Project::build_kernels("", "gfx110"),
        &["ROCKERNEL_ARCHS", "gfx110", "gfx1100"],
    );
    Ok(())
}

/// Writes a script that answers as such a rustc does, with a linker, a libLLVM and no rust-src.
pub fn pretend_rustc(folder: &Path, release: &str, llvm: &str) -> Outcome<PathBuf> {
    let (sysroot, rustc) = (folder.join("nightly-host"), folder.join("rustc"));
    let linkers = sysroot.join("lib/rustlib/host/bin/gcc-ld");
    std::fs::create_dir_all(&linkers)?;
    std::fs::write(linkers.join("ld.lld"), "")?;
    std::fs::write(sysroot.join("lib/libLLVM.so.0"), "")?;
    let version = format!("host: host\nrelease: {release}\nLLVM version: {llvm}");
    std::fs::write(
        &rustc,
        format!(
            "#!/bin/sh\nif [ $1 = -vV ]; then echo '{version}'; else echo '{}'; fi\n",
            sysroot.display()
        ),
    )?;
    std::fs::set_permissions(&rustc, std::fs::Permissions::from_mode(0o755))?;
    Ok(rustc)
}

/// No rustup is on the `PATH`.
fn a_nightly_without_rust_src_names_the_remedy() -> Outcome {
    let folder = tempfile::tempdir()?;
    let rustc = pretend_rustc(folder.path(), "1.97.0-nightly", "22.1.4")?;
    tools::output(images::cargo().current_dir(tools::repository()).args([
        "build",
        "--package",
        "xtask",
    ]))?;
    let mut xtask = Command::new(images::target_dir().join("debug/xtask"));
    xtask
        .arg("build-kernels")
        .env("RUSTC", rustc)
        .env("PATH", folder.path())
        .env("XDG_CACHE_HOME", folder.path());
    assert_fails(
        tools::output(&mut xtask),
        &[
            "1.97.0-nightly has no rust-src",
            "rustup component add rust-src --toolchain nightly-host",
        ],
    );
    Ok(())
}
