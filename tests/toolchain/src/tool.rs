//! `cargo rockernel`. `cargo xtask test-install` covers installing it, and the projects that it makes.

use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

use serde_json::{Value, json};
use test_harness::{Outcome, Test, assert_fails, assert_mentions, tests, tools};

use crate::project::{KERNELS_HEAD, Project};
use crate::{images, remarks};

pub fn tests() -> Vec<Test> {
    tests![
        new_refuses_a_bad_name_and_never_overwrites,
        outside_a_project_each_command_says_how_to_make_one,
        doctor_passes_here_and_names_each_wrong_setting,
        doctor_runs_under_a_toolchain_that_cannot_build_kernels,
        resources_come_as_json_and_steps_as_progress,
        inspect_puts_code_checks_and_scratch_at_their_rust_lines,
        the_tool_and_cargo_share_their_work,
        inspect_builds_only_the_crate_that_has_the_kernel,
        features_are_those_that_cargo_would_turn_on,
    ]
}

/// `cargo rockernel`, run in `folder`.
pub fn tool(folder: &Path) -> Outcome<Command> {
    static BUILT: OnceLock<Result<String, String>> = OnceLock::new();
    let build = || {
        let mut cargo = images::cargo();
        cargo
            .current_dir(tools::repository())
            .args(["build", "--package", "cargo-rockernel"]);
        tools::output(&mut cargo).map_err(|error| error.to_string())
    };
    BUILT.get_or_init(build).clone()?;
    let mut tool = images::isolated(images::target_dir().join("debug/cargo-rockernel"));
    tool.arg("rockernel").current_dir(folder).env("PWD", folder);
    // The tests' own variables are no settings.
    for name in rockernel_settings::strangers() {
        tool.env_remove(name);
    }
    Ok(tool)
}

fn new_refuses_a_bad_name_and_never_overwrites() -> Outcome {
    let folder = tempfile::tempdir()?;
    let new = |name| tools::output(tool(folder.path())?.args(["new", name]));
    for name in ["9lives", "my demo", "a\"b", "..", "déjà"] {
        assert_fails(new(name), &["cannot name a package", "letters, digits"]);
    }
    assert_fails(new("kernels"), &["`kernels` is taken"]);
    assert_eq!(folder.path().read_dir()?.count(), 0);

    new("demo")?;
    let program = folder.path().join("demo/src/main.rs");
    std::fs::write(&program, "mine")?;
    assert_fails(new("demo"), &["`demo` exists already"]);
    assert_eq!(std::fs::read_to_string(program)?, "mine");
    Ok(())
}

fn outside_a_project_each_command_says_how_to_make_one() -> Outcome {
    let folder = tempfile::tempdir()?;
    let run = |words: &[&str]| tools::output(tool(folder.path())?.args(words));
    for words in [&["build-kernels"][..], &["inspect", "saxpy"], &["profile"]] {
        assert_fails(run(words), &["no Cargo.toml", "`cargo rockernel new NAME`"]);
    }
    assert_fails(
        run(&["profile", "test", "--json"]),
        &["right after `profile`"],
    );
    Ok(())
}

/// Whether `doctor` passed, and the details of the problems that it found.
fn problems(doctor: &mut Command) -> Outcome<(bool, String)> {
    let output = doctor.args(["doctor", "--json"]).output()?;
    let findings: Vec<Value> = serde_json::from_slice(&output.stdout)?;
    let bad = findings
        .iter()
        .filter(|finding| finding["status"] == "problem");
    Ok((
        output.status.success(),
        bad.map(|finding| finding["detail"].to_string()).collect(),
    ))
}

fn doctor_passes_here_and_names_each_wrong_setting() -> Outcome {
    assert_mentions(
        tools::output(tool(tools::repository())?.arg("doctor"))?,
        &["rustc", "rust-src", "lld", "/dev/kfd", "hip", "cuda"],
    );
    let (passed, found) = problems(tool(tools::repository())?.envs([
        ("ROCKERNEL_ARCHS", "gfx1100,gfx94"),
        ("ROCKERNEL_DEVICE", "emu:gfx110"),
        ("ROCKERNEL_SKIP_BULD", "1"),
        ("ROCKERNEL_CHECK", "race,barier"),
        ("ROCKERNEL_SEED", "-1"),
        ("ROCKERNEL_TIME_LIMIT", "10s"),
        ("ROCKERNEL_FAST_ENTRIES", "off"),
    ]))?;
    assert!(!passed);
    assert_mentions(
        found,
        &[
            "`gfx942`?",
            "`gfx1100`?",
            "ROCKERNEL_SKIP_BUILD?",
            "`barrier`?",
            "a whole number",
            "seconds above zero",
            "write 0 or 1",
        ],
    );
    for (name, value, remedy) in [
        ("ROCKERNEL_DEVICE", "emu:gfx1100:wave64", "`wave64`"),
        ("ROCKERNEL_TIME_LIMIT", "1e30", "seconds above zero"),
        ("ROCKERNEL_PROFILE", "1", "no switch"),
        ("ROCKERNEL_PROFILE", "missing/log", "a folder that exists"),
        ("ROCKERNEL_TIMEOUT", "5", "ROCKERNEL_TIME_LIMIT"),
    ] {
        let (_, found) = problems(tool(tools::repository())?.env(name, value))?;
        assert_mentions(found, &[name, remedy]);
    }
    Ok(())
}

fn doctor_runs_under_a_toolchain_that_cannot_build_kernels() -> Outcome {
    let folder = tempfile::tempdir()?;
    let rustc = crate::build_errors::pretend_rustc(folder.path(), "1.104.0", "24.1.0")?;
    let (passed, found) = problems(tool(folder.path())?.env("RUSTC", rustc))?;
    assert!(!passed);
    assert_mentions(found, &["LLVM 24.1.0", "rustup override set 1.100.0"]);
    Ok(())
}

fn resources_come_as_json_and_steps_as_progress() -> Outcome {
    let project = crate::outside::example()?;
    let mut build = tool(&project.path(""))?;
    let output = build
        .args(["build-kernels", "--json", "--arch", "gfx942,sm_80"])
        .output()?;
    assert_mentions(
        String::from_utf8(output.stderr)?,
        &[
            "Compiling kernels for amdgcn",
            "Generating kernels for gfx942",
        ],
    );
    let rows: Vec<Value> = serde_json::from_slice(&output.stdout)?;
    let mirror = rows.iter().filter(|row| row["kernel"] == "kernels::mirror");
    let keys = ["arch", "entry", "lds_bytes", "occupancy_work_items"];
    assert_eq!(
        Value::from_iter(mirror.map(|row| keys.map(|key| row[key].clone()))),
        json!([
            ["gfx942", "fast", 1024, 256],
            ["gfx942", "general", 1024, 256],
            ["sm_80", "fast", null, null],
            ["sm_80", "general", null, null],
        ])
    );
    Ok(())
}

fn inspect_puts_code_checks_and_scratch_at_their_rust_lines() -> Outcome {
    let project = crate::outside::example()?;
    let source = std::fs::read_to_string(project.path("kernels/src/lib.rs"))? + remarks::KERNELS;
    project.write("kernels/src/lib.rs", &source)?;
    let inspect =
        |arguments: &[&str]| tools::output(tool(&project.path(""))?.arg("inspect").args(arguments));
    assert_mentions(
        inspect(&["mirror", "--arch=gfx942"])?,
        &["occupancy", "kernels/src/lib.rs:20: workgroup::barrier();"],
    );
    let stores = [
        ("--arch=gfx942", None, "ds_write_b32"),
        ("--arch=gfx942", Some("--ir"), "store i32"),
        ("--arch=sm_80", None, "st.shared"),
    ];
    for (arch, form, store) in stores {
        let arguments = [&["kernels::mirror", "--json", arch], form.as_slice()].concat();
        let reports: Value = serde_json::from_str(&inspect(&arguments)?)?;
        let passages = reports[0]["passages"].as_array().ok_or("no code")?;
        let own = passages
            .iter()
            .filter(|passage| passage["source"] == "tile.set(me, x[i]);");
        assert_mentions(
            own.map(|passage| passage["code"].to_string())
                .collect::<String>(),
            &[store],
        );
    }
    let mut on_device = tool(&project.path(""))?;
    on_device.env("ROCKERNEL_DEVICE", "emu:gfx942");
    assert_mentions(
        tools::output(on_device.args(["inspect", "mirror"]))?,
        &["kernels::mirror on gfx942, fast entry"],
    );
    assert_fails(inspect(&["miror"]), &["did you mean `mirror`?"]);
    remarks::check(&source, inspect)
}

/// What a command says that it is doing. It must succeed.
fn progress(command: &mut Command) -> Outcome<String> {
    let output = command.output()?;
    let said = String::from_utf8(output.stderr)?;
    assert!(output.status.success(), "{said}");
    Ok(said)
}

fn assert_compiles_nothing(command: &mut Command) -> Outcome {
    let said = progress(command)?;
    for step in ["Checking", "Compiling", "Generating"] {
        assert!(!said.contains(step), "{command:?}: {said}");
    }
    Ok(())
}

fn the_tool_and_cargo_share_their_work() -> Outcome {
    let project = crate::outside::example()?;
    // The user's own part of the script runs only under cargo.
    let script = "fn main() { std::env::var(\"OPT_LEVEL\").unwrap(); rockernel_build::kernels(); }";
    project.write("kernels/build.rs", script)?;
    let folder = project.path("");
    let inspect = ["inspect", "mirror", "--arch=gfx1100"];
    progress(project.cargo("build").env("ROCKERNEL_ARCHS", "gfx1100"))?;
    assert_compiles_nothing(tool(&folder)?.args(inspect).arg("--profile=dev"))?;

    // These are the kernels of a release build, without the minutes that its host side would take.
    let release = "profile.dev.package.kernels.debug-assertions=false";
    let mut build = project.cargo("build");
    build
        .args(["--config", release])
        .env("ROCKERNEL_ARCHS", "gfx1100");
    progress(build.args([
        "--config",
        &release.replace("debug-assertions", "overflow-checks"),
    ]))?;
    assert_compiles_nothing(tool(&folder)?.args(inspect))?;
    assert_compiles_nothing(tool(&folder)?.args(inspect).arg("--profile=dev"))?;

    let said = progress(tool(&folder)?.args(["build-kernels", "--arch=gfx1100,gfx942"]))?;
    assert!(
        said.contains("for gfx942") && !said.contains("for gfx1100"),
        "{said}"
    );
    assert_compiles_nothing(project.cargo("build").env("ROCKERNEL_ARCHS", "gfx1100"))?;

    // A setting in cargo's configuration holds for the tool too.
    let config = "[env]\nROCKERNEL_SKIP_PASSES = 'misspelt'";
    project.write(".cargo/config.toml", config)?;
    let refusal = tool(&folder)?.args(["inspect", "mirror"]).output()?;
    assert_mentions(
        String::from_utf8(refusal.stderr)?,
        &["`misspelt` is no pass"],
    );
    std::fs::remove_file(project.path(".cargo/config.toml"))?;

    project.edit(
        "kernels/src/lib.rs",
        "tile.set(me, x[i]);",
        "tile.set(me, x[i] ^ 0x5eed);",
    )?;
    let code = tools::output(tool(&folder)?.args(["inspect", "mirror", "--arch=gfx1100"]))?;
    assert_mentions(code, &["v_xor_b32_e32", "0x5eed"]);
    Ok(())
}

fn inspect_builds_only_the_crate_that_has_the_kernel() -> Outcome {
    let project = crate::outside::example()?;
    for file in ["Cargo.toml", "build.rs"] {
        let text = std::fs::read_to_string(project.path("kernels").join(file))?;
        project.write(
            &format!("broken/{file}"),
            &text.replace("'kernels'", "'broken'"),
        )?;
    }
    project.write(
        "broken/src/lib.rs",
        "compile_error!(\"this crate was built\");",
    )?;
    project.edit(
        "Cargo.toml",
        "[dependencies]",
        "[dependencies]\nbroken.path = 'broken'",
    )?;
    let inspect = |kernel: &str| tools::output(tool(&project.path(""))?.args(["inspect", kernel]));
    assert_mentions(inspect("mirror")?, &["kernels::mirror on"]);
    assert_fails(inspect("elsewhere"), &["this crate was built"]);
    Ok(())
}

fn features_are_those_that_cargo_would_turn_on() -> Outcome {
    let kernel =
        |name: &str| format!("#[cfg(feature = \"{name}\")] #[kernel] pub fn {name}() {{}}");
    let source = String::from_iter(["usual", "asked", "implied", "off"].map(kernel));
    let features =
        "[features]\ndefault = ['usual']\nusual = []\nasked = ['implied']\nimplied = []\noff = []";
    let project = Project::new(&format!("{KERNELS_HEAD}{source}"), features)?;
    let build = |feature: &str| {
        tools::output(tool(&project.path(""))?.args([
            "build-kernels",
            "--json",
            "--arch=gfx942",
            "-F",
            feature,
        ]))
    };
    let rows: Vec<Value> = serde_json::from_str(&build("asked")?)?;
    let names = Value::from_iter(rows.iter().map(|row| row["kernel"].clone()));
    assert_eq!(
        names,
        json!(["kernels::asked", "kernels::implied", "kernels::usual"])
    );
    assert_fails(build("askd"), &["did you mean `asked`?"]);
    Ok(())
}
