//! Asks the crate's build script whether its bundle has the code that rustc is compiling for the host.
//!
//! Cargo compiles a crate again, but does not run its script, when only the command line has changed a dependency's
//! features or source. The script's side is `recheck.rs` in rockernel-build.

use std::path::Path;
use std::process::{Command, Stdio};

/// The link to itself that the script leaves beside the bundle.
const SCRIPT: &str = "rockernel-recheck";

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
    let bundle = std::env::var_os("ROCKERNEL_BUNDLE").unwrap_or_default();
    let script = Path::new(&bundle).with_file_name(SCRIPT);
    let Some(unit) = unit_that_gets_code().filter(|_| script.is_absolute() && script.exists())
    else {
        return Ok(answer);
    };
    let output = Command::new(&script)
        .env("ROCKERNEL_UNIT", unit)
        .stdin(Stdio::null())
        .output()
        .map_err(|error| format!("cannot run {}: {error}", script.display()))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let said = said.trim().trim_start_matches("error: ");
        return Err(format!("{said} ({})", output.status));
    }
    let mut warnings = Vec::new();
    let printed = String::from_utf8_lossy(&output.stdout);
    for (key, value) in printed.lines().filter_map(|line| line.split_once('=')) {
        match key {
            "bundle" => answer.bundle = Some(value.to_owned()),
            "file" => answer.files.push(value.to_owned()),
            "variable" => answer.variables.push(value.to_owned()),
            "cargo::warning" => warnings.push(value),
            _ => {}
        }
    }
    // Cargo has shown the warnings about the script's own bundle.
    for warning in warnings.iter().filter(|_| answer.bundle.is_some()) {
        eprintln!("warning: {warning}");
    }
    Ok(answer)
}

/// Cargo's name for this compilation. `None` in an editor, in rustdoc and under `cargo check`, which run no kernel.
fn unit_that_gets_code() -> Option<String> {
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
    gets_code.then(|| value_of("extra-filename=").unwrap_or("-only").to_owned())
}
