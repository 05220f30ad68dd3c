//! A project outside the repository, built with plain cargo.

use test_harness::{Outcome, Test, assert_fails, tests, tools};

use crate::project::{KERNELS_HEAD, Project};

pub fn tests() -> Vec<Test> {
    tests![
        plain_cargo_runs_it_and_an_edit_shows_in_the_next_run,
        every_input_of_the_gpu_build_is_tracked,
        a_skipped_build_fails_at_launch_and_does_not_stick,
        a_device_without_code_names_the_archs_and_the_remedy,
        an_unoptimised_emulator_names_the_cure_once,
    ]
}

/// The example of the README.
pub fn example() -> Outcome<Project> {
    let project = Project::new(include_str!("kernels.rs.in"), "")?;
    project.write("src/main.rs", include_str!("main.rs.in"))?;
    Ok(project)
}

fn plain_cargo_runs_it_and_an_edit_shows_in_the_next_run() -> Outcome {
    let project = example()?;
    assert_eq!(project.run()?, format!("{:?}", [3.0f32; 1000]));
    project.edit("kernels/src/lib.rs", "+ f.shift", "- f.shift")?;
    assert_eq!(project.run()?, format!("{:?}", [1.0f32; 1000]));

    let again = project.cargo("build").output()?;
    let said = String::from_utf8_lossy(&again.stderr);
    assert!(
        again.status.success() && !said.contains("Compiling") && !said.contains("warning"),
        "{said}"
    );

    project.edit("src/main.rs", "[1.0f32; 1000]", "[1.0f32; 999]")?;
    assert_fails(project.run(), &["kernels::axpy", "kernels/src/lib.rs:12"]);
    Ok(())
}

fn every_input_of_the_gpu_build_is_tracked() -> Outcome {
    let kernels = format!(
        "{KERNELS_HEAD}
         #[kernel]
         pub fn report(out: Scatter<u32>) {{
             #[cfg(target_arch = \"amdgpu\")]
             out.set(0, gpu_only::VALUE);
             out.set(1, cfg!(feature = \"extra\").into());
         }}"
    );
    let more = "[features]\nextra = []\n\
                [target.'cfg(target_arch = \"amdgpu\")'.dependencies]\n\
                gpu-only = { path = '../gpu-only' }";
    let project = Project::new(&kernels, more)?;
    project.write(
        "gpu-only/Cargo.toml",
        "[package]\nname = 'gpu-only'\nversion = '0.1.0'\nedition = '2024'",
    )?;
    project.write("gpu-only/tens.txt", "10")?;
    project.write(
        "gpu-only/build.rs",
        r#"fn main() {
               println!("cargo::rerun-if-changed=tens.txt");
               std::fs::copy("tens.txt", std::env::var("OUT_DIR").unwrap() + "/tens.rs").unwrap();
           }"#,
    )?;
    project.write(
        "gpu-only/src/lib.rs",
        r#"#![no_std]
           const HUNDREDS: u32 = if option_env!("MORE_HUNDREDS").is_some() { 200 } else { 100 };
           pub const VALUE: u32 = HUNDREDS + include!(concat!(env!("OUT_DIR"), "/tens.rs")) + 1;"#,
    )?;
    project.write(
        "src/main.rs",
        r#"fn main() -> rockernel::Result<()> {
               let mut out = rockernel::Device::auto()?.zeros(2)?;
               rockernel::launch!(kernels::report<<<1, 1>>>(&mut out))?;
               Ok(println!("{:?}", out.to_vec()?))
           }"#,
    )?;
    assert_eq!(project.run()?, "[111, 0]");
    project.edit("gpu-only/src/lib.rs", "+ 1;", "+ 2;")?;
    assert_eq!(project.run()?, "[112, 0]");
    project.write("gpu-only/tens.txt", "20")?;
    assert_eq!(project.run()?, "[122, 0]");
    assert_eq!(
        tools::output(project.cargo("run").env("MORE_HUNDREDS", "1"))?.trim(),
        "[222, 0]"
    );
    project.edit(
        "Cargo.toml",
        "path = 'kernels'",
        "path = 'kernels', features = ['extra']",
    )?;
    assert_eq!(project.run()?, "[122, 1]");
    Ok(())
}

fn a_skipped_build_fails_at_launch_and_does_not_stick() -> Outcome {
    let project = example()?;
    assert_fails(
        tools::output(project.cargo("run").env("ROCKERNEL_SKIP_BUILD", "1")),
        &["`kernels`", "ROCKERNEL_SKIP_BUILD"],
    );
    assert!(project.run()?.starts_with("[3.0, "));
    Ok(())
}

fn a_device_without_code_names_the_archs_and_the_remedy() -> Outcome {
    let project = example()?;
    project.edit(
        "kernels/Cargo.toml",
        "[build-dependencies]",
        "[package.metadata.rockernel]\narchs = ['gfx90a']\n[build-dependencies]",
    )?;
    assert_fails(
        project.run(),
        &["no code for gfx1100", "gfx90a", "ROCKERNEL_ARCHS"],
    );
    assert!(
        tools::output(project.cargo("run").env("ROCKERNEL_ARCHS", "gfx1100"))?
            .starts_with("[3.0, ")
    );
    Ok(())
}

fn an_unoptimised_emulator_names_the_cure_once() -> Outcome {
    let project = example()?;
    let launch = "launch!(kernels::axpy<<<y.len().div_ceil(256), 256>>>(f, &x, &mut y))?;";
    project.edit("src/main.rs", launch, &launch.repeat(2))?;
    let output = project.cargo("run").output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    let cure = "[profile.dev.package.rockernel-emulator]\nopt-level = 3\n";
    assert!(output.stdout.starts_with(b"[6.0, "), "{said}");
    assert_eq!(said.matches(cure).count(), 1, "{said}");
    Ok(())
}
