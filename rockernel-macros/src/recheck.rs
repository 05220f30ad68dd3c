//! Asks the crate's build script whether its bundle has the code that rustc is compiling for the host.
//!
//! Cargo compiles a crate again, but does not run its script, when only the command line has changed a dependency's
//! features or source. The script's side is `recheck.rs` in rockernel-build.

use std::process::{Command, Stdio};

#[derive(Default)]
pub(crate) struct Answer {
    /// The bundle to embed in place of the script's.
    pub bundle: Option<String>,
    /// What that was built from, beyond what cargo watches for the script.
    pub files: Vec<String>,
    pub variables: Vec<String>,
}

/// The error is what the script said.
pub(crate) fn ask() -> Result<Answer, String> {
    let mut answer = Answer::default();
    let script = std::env::var_os("ROCKERNEL_RECHECK_SCRIPT").unwrap_or_default();
    let Some(unit) = unit_that_gets_code().filter(|_| std::fs::exists(&script).unwrap_or(false))
    else {
        return Ok(answer);
    };
    let output = Command::new(&script)
        .arg("--rockernel-recheck")
        .args(unit)
        .stdin(Stdio::null())
        .output()
        .map_err(|error| format!("cannot run {}: {error}", script.display()))?;
    let printed = String::from_utf8_lossy(&output.stdout);
    for (key, value) in printed.lines().filter_map(|line| line.split_once('=')) {
        match key {
            "bundle" => answer.bundle = Some(value.to_owned()),
            "file" => answer.files.push(value.to_owned()),
            "variable" => answer.variables.push(value.to_owned()),
            // Cargo shows this for any crate, while it caps the lints of one from a registry or from git.
            "warning" => eprintln!("warning: {value}"),
            _ => {}
        }
    }
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let said = said.trim().trim_start_matches("error: ");
        return Err(format!("{said} ({})", output.status));
    }
    Ok(answer)
}

/// Cargo's name for this compilation, and `--test` if it is one of unit tests. `None` in an editor, in rustdoc and under
/// `cargo check`, which run no kernel.
fn unit_that_gets_code() -> Option<Vec<String>> {
    let mut arguments = Vec::new();
    for argument in std::env::args_os() {
        let argument = argument.to_string_lossy();
        // Cargo puts a very long command line in a file.
        match argument.strip_prefix('@').map(std::fs::read_to_string) {
            Some(Ok(text)) => arguments.extend(text.lines().map(String::from)),
            _ => arguments.push(argument.into_owned()),
        }
    }
    let value_of = |option| arguments.iter().find_map(|each| each.strip_prefix(option));
    let gets_code = value_of("--emit=")?.split(',').any(|kind| kind == "link");
    let mut unit = vec![value_of("extra-filename=").unwrap_or("-only").to_owned()];
    unit.extend(arguments.iter().find(|each| *each == "--test").cloned());
    gets_code.then_some(unit)
}
