//! Sets `cfg(gpu)` for the two GPU targets, and says how this rustc declares intrinsics.

use std::process::Command;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(gpu, abi_unadjusted, vectors_as_arrays)");
    let arch = std::env::var("CARGO_CFG_TARGET_ARCH").unwrap_or_default();
    if matches!(arch.as_str(), "amdgpu" | "nvptx64") {
        println!("cargo::rustc-cfg=gpu");
        // Rust 1.100 renamed their ABI from `unadjusted` to `llvm-intrinsic`.
        let rustc = std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        let output = Command::new(rustc)
            .arg("--print=calling-conventions")
            .output()?;
        if String::from_utf8_lossy(&output.stdout)
            .lines()
            .any(|abi| abi == "unadjusted")
        {
            println!("cargo::rustc-cfg=abi_unadjusted");
            if arch == "nvptx64" {
                println!("cargo::rustc-cfg=vectors_as_arrays");
            }
        }
    }
    Ok(())
}
